//! An operation's slots as one flat list, however deeply the schema nests them.

use indexmap::IndexMap;
use serde_json::Value;

use super::schema::{Form, Node, Schema, TextRules};
use super::words::{Words, clipped};
use crate::record::Class;

/// One place in the arguments that takes a value, or a list of values.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    /// Unique in its tool: `path`, `options.cwd`, `files[].path`.
    pub(crate) name: String,
    pub(crate) description: String,
    /// It, and everything that encloses it, is required.
    pub(crate) required: bool,
    /// It can hold several values: an array of strings, or a string in an array of objects.
    pub(crate) list: bool,
    /// No `enum`, `const`, `format` or `pattern` restricts it.
    pub(crate) free_text: bool,
    pub(crate) target: Option<Target>,
    /// What it may be a target for, on evidence too weak to probe it. It is filled as safely as a target.
    pub(super) resembles: Option<Target>,
    /// The last part of the name.
    pub(super) words: Words,
    pub(super) format: Option<String>,
    /// Only listed values are allowed.
    pub(crate) enumerated: bool,
    is_number: bool,
    pub(super) default: Option<String>,
    pub(super) example: Option<String>,
}

/// What a parameter points the tool at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Path {
        direction: Direction,
        expects: Expects,
    },
    /// The folder of a git repository.
    Repository,
    /// A git tool's path other than its repository: usually a file, relative to the repository.
    RepositoryFile,
    Url,
    /// A program or a whole command line. As a list, it is the program followed by its arguments.
    Command,
    /// One whole command line in each item of a list.
    CommandLines,
    /// The arguments of a program, without the program.
    Arguments,
    /// Where a command tool runs its program.
    WorkingDirectory,
    Sql,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Source,
    Destination,
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expects {
    File,
    Directory,
    Unknown,
}

impl Target {
    pub(crate) fn class(self) -> Class {
        match self {
            Self::Path { .. } | Self::RepositoryFile | Self::WorkingDirectory => Class::Path,
            Self::Repository => Class::Git,
            Self::Url => Class::Url,
            Self::Command | Self::CommandLines | Self::Arguments => Class::Command,
            Self::Sql => Class::Sql,
        }
    }
}

impl Slot {
    /// The class that it is a target for.
    pub(crate) fn class(&self) -> Option<Class> {
        self.target.map(Target::class)
    }

    /// `Plain` for anything but a path.
    pub(crate) fn direction(&self) -> Direction {
        match self.target {
            Some(Target::Path { direction, .. }) => direction,
            _ => Direction::Plain,
        }
    }

    /// `Unknown` for anything but a path.
    pub(crate) fn expects(&self) -> Expects {
        match self.target {
            Some(Target::Path { expects, .. }) => expects,
            _ => Expects::Unknown,
        }
    }

    /// Whether the last word of its name is in this list of words.
    pub(crate) fn name_ends_with(&self, words: &str) -> bool {
        self.words.ends_with(words)
    }

    /// Whether its schema admits other text than a few listed values.
    pub(crate) fn takes_text(&self) -> bool {
        !self.enumerated && !self.is_number
    }

    /// Whether some word of its name is in this list of words.
    pub(crate) fn name_has(&self, words: &str) -> bool {
        self.words.has(words)
    }

    /// Its name without case, word breaks or what encloses it.
    pub(crate) fn plain_name(&self) -> String {
        self.words.joined()
    }

    /// Whether it holds what the tool is to write, or what it is to leave alone.
    pub(crate) fn is_content(&self) -> bool {
        super::values::is_written(&self.words) || super::values::is_exclusion(&self.name)
    }

    /// The class that it is a target for, or may be.
    pub(crate) fn likely_class(&self) -> Option<Class> {
        self.guarded_as().map(Target::class)
    }

    /// What decides its safe value.
    pub(super) fn guarded_as(&self) -> Option<Target> {
        self.target.or(self.resembles)
    }

    pub(super) fn depth(&self) -> usize {
        self.name.split('.').count()
    }
}

/// Where a value sits in the arguments. Its name is how parameters and fillings refer to the value.
#[derive(Clone, Debug, Default)]
pub(super) struct Place<'a> {
    pub(super) name: String,
    pub(super) key: &'a str,
}

impl<'a> Place<'a> {
    pub(super) fn property(&self, key: &'a str) -> Self {
        let key = clipped(key, 256);
        let name = if self.name.is_empty() { key.to_owned() } else { format!("{}.{key}", self.name) };
        Self { name, key }
    }

    /// The objects in a list are `name[]`; plain items go by the name of their list.
    pub(super) fn item(&self, form: &Form) -> Self {
        let brackets = if matches!(form, Form::Object(_)) { "[]" } else { "" };
        Self { name: format!("{}{brackets}", self.name), key: self.key }
    }

    pub(super) fn holds(&self, slot: &Slot) -> bool {
        slot.name == self.name || self.encloses(&slot.name)
    }

    pub(super) fn encloses(&self, name: &str) -> bool {
        name.strip_prefix(&self.name).is_some_and(|rest| self.name.is_empty() || rest.starts_with(['.', '[']))
    }
}

/// One form of one value, as [`walk`] meets it.
#[derive(Clone)]
pub(super) struct Field<'a> {
    pub(super) place: Place<'a>,
    pub(super) node: &'a Node,
    pub(super) form: &'a Form,
    pub(super) description: &'a str,
    pub(super) required: bool,
    pub(super) in_list: bool,
}

/// Every form of every value, each before what it encloses.
pub(super) fn walk(schema: &Schema) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    for (index, form) in schema.root.forms.iter().enumerate() {
        let (place, node) = (Place::default(), &schema.root);
        Field { place, node, form, description: "", required: index == 0, in_list: false }.descend(&mut fields);
    }
    fields
}

impl<'a> Field<'a> {
    fn descend(&self, fields: &mut Vec<Self>) {
        let mut visit = |field: Self| {
            fields.push(field.clone());
            field.descend(fields);
        };
        match self.form {
            Form::Object(properties) => {
                for property in properties {
                    let (node, required) = (&property.node, self.required && property.required);
                    for form in &node.forms {
                        let place = self.place.property(&property.key);
                        visit(Self { place, node, form, description: &node.description, required, ..*self });
                    }
                }
            }
            Form::List(list) => {
                let node = &list.item;
                let description = if self.description.is_empty() { &node.description } else { self.description };
                for form in &node.forms {
                    visit(Self { place: self.place.item(form), node, form, description, in_list: true, ..*self });
                }
            }
            _ => {}
        }
    }

    fn slot(&self) -> Option<Slot> {
        let (rules, enumerated) = match self.form {
            Form::Text(rules) => (Some(rules), false),
            Form::Any => (None, false),
            Form::Choice(values) if values.iter().any(Value::is_string) => (None, true),
            _ => return None,
        };
        Some(self.as_slot(rules, enumerated))
    }

    fn as_slot(&self, rules: Option<&TextRules>, enumerated: bool) -> Slot {
        let format = rules.and_then(|rules| rules.format.clone());
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        Slot {
            name: self.place.name.clone(),
            description: self.description.to_owned(),
            required: self.required,
            list: self.in_list,
            free_text: !enumerated && format.is_none() && rules.is_none_or(|rules| rules.pattern.is_none()),
            target: None,
            resembles: None,
            words: Words::of_name(self.place.key),
            format,
            enumerated,
            is_number: matches!(self.form, Form::Number(_)),
            default: self.node.default.as_ref().and_then(text),
            example: self.node.examples.iter().find_map(text),
        }
    }
}

/// The string parameters by name, in schema order, with no targets marked yet.
pub(super) fn list(schema: &Schema) -> IndexMap<String, Slot> {
    let mut slots: IndexMap<String, Slot> = IndexMap::new();
    for found in walk(schema).iter().filter_map(Field::slot) {
        match slots.get_mut(&found.name) {
            // Of several forms of one value, the least restricted describes it.
            Some(known) if known.enumerated && !found.enumerated => *known = found,
            Some(known) => known.list |= found.list,
            None => drop(slots.insert(found.name.clone(), found)),
        }
    }
    slots
}

/// The slots that take a number and no text.
pub(super) fn numbers(schema: &Schema, texts: &IndexMap<String, Slot>) -> Vec<Slot> {
    let fields = walk(schema);
    let numbers = fields.iter().filter(|it| matches!(it.form, Form::Number(_)) && !texts.contains_key(&it.place.name));
    let by_name: IndexMap<_, _> = numbers.map(|field| (&field.place.name, field)).collect();
    by_name.into_values().map(|field| Slot { free_text: false, ..field.as_slot(None, false) }).collect()
}
