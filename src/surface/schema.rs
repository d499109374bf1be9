//! An input schema as a finite tree, with `$ref`, `allOf`, `anyOf`, `oneOf` and type lists worked out.
//! What cannot be read (a dangling, remote or recursive `$ref`, or anything past the limits) has no forms.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::words::clipped;

/// How deeply objects and arrays may nest.
pub(super) const MAX_DEPTH: usize = 16;
/// How many `$ref`, `allOf` and `anyOf` steps may lead to one value.
const MAX_INDIRECTIONS: usize = 16;
const MAX_FORMS: usize = 16;
const MAX_CHOICES: usize = 16;
/// References may make a schema this many times its written size, which keeps a listing's cost linear.
const MAX_EXPANSION: usize = 8;
/// The most steps spent on one schema; a property takes about three.
const MAX_STEPS: usize = 20_000;
const MAX_DESCRIPTION_BYTES: usize = 600;

/// One value of the arguments.
#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub(super) description: String,
    pub(super) default: Option<Value>,
    pub(super) examples: Vec<Value>,
    /// The alternatives that the schema allows.
    pub(super) forms: Vec<Form>,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// `enum` or `const`.
    Choice(Vec<Value>),
    Text(TextRules),
    Number(NumberRules),
    Boolean,
    Null,
    List(Box<List>),
    Object(Vec<Property>),
    /// The schema names no type.
    Any,
}

#[derive(Clone, Debug, Default)]
pub(super) struct TextRules {
    pub(super) format: Option<String>,
    pub(super) pattern: Option<String>,
    pub(super) min_length: usize,
    pub(super) max_length: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct NumberRules {
    pub(super) integer: bool,
    pub(super) minimum: Option<f64>,
    pub(super) maximum: Option<f64>,
    pub(super) above: Option<f64>,
    pub(super) below: Option<f64>,
    pub(super) multiple_of: Option<f64>,
}

#[derive(Clone, Debug)]
pub(super) struct List {
    /// The leading items of a tuple.
    pub(super) prefix: Vec<Node>,
    pub(super) item: Node,
    pub(super) min_items: usize,
    pub(super) max_items: Option<usize>,
    pub(super) unique: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Property {
    pub(super) key: String,
    pub(super) required: bool,
    pub(super) node: Node,
}

#[derive(Clone, Debug)]
pub(super) struct Schema {
    pub(super) root: Node,
    /// Nothing was unreadable or past a limit.
    pub(super) complete: bool,
}

impl Schema {
    pub(super) fn read(schema: &Value) -> Self {
        let budget = MAX_STEPS.min(256 + MAX_EXPANSION * size(schema));
        let mut reader = Reader { document: schema, budget, ancestors: Vec::new(), complete: true };
        let mut root = reader.node(&[schema], None);
        root.forms.retain(|form| matches!(form, Form::Object(_)));
        if root.forms.is_empty() {
            root.forms.push(Form::Object(Vec::new()));
        }
        Self { root, complete: reader.complete }
    }

    /// The top-level properties; of the first alternative, if there are several.
    pub(super) fn properties(&self) -> &[Property] {
        match self.root.forms.first() {
            Some(Form::Object(properties)) => properties,
            _ => &[],
        }
    }
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(entries) => entries.iter().map(|(key, value)| key.len() / 64 + size(value)).sum(),
        Value::String(text) => text.len() / 64,
        _ => 0,
    }
}

/// The steps that reading one schema object takes, apart from the schemas inside it.
fn cost(keywords: &Map<String, Value>) -> usize {
    let copied = keywords.iter().map(|(keyword, value)| match (keyword.as_str(), value) {
        ("default" | "examples" | "example" | "const" | "enum" | "required" | "allOf", _) => size(value),
        ("properties", Value::Object(properties)) => properties.keys().map(|key| key.len() / 64).sum(),
        _ => 1,
    });
    1 + copied.sum::<usize>() / 8
}

/// Schema objects that all apply to one value, outermost first.
#[derive(Clone, Default)]
struct Layers<'a>(Vec<&'a Map<String, Value>>);

impl<'a> Layers<'a> {
    fn all(&self, key: &str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |layer| layer.get(key))
    }

    fn get(&self, key: &str) -> Option<&'a Value> {
        self.all(key).next()
    }

    fn text(&self, key: &str) -> Option<String> {
        Some(clipped(self.get(key)?.as_str()?, MAX_DESCRIPTION_BYTES).to_owned())
    }

    fn largest(&self, key: &str) -> Option<f64> {
        self.all(key).filter_map(Value::as_f64).reduce(f64::max)
    }

    fn smallest(&self, key: &str) -> Option<f64> {
        self.all(key).filter_map(Value::as_f64).reduce(f64::min)
    }

    /// The stated types, else the one that the other keywords imply.
    fn types(&self) -> Vec<&'a str> {
        match self.all("type").last() {
            Some(Value::String(name)) => vec![name],
            Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).take(MAX_FORMS).collect(),
            _ if self.get("properties").or(self.get("required")).is_some() => vec!["object"],
            _ if self.get("items").is_some() => vec!["array"],
            _ if self.get("format").or(self.get("pattern")).is_some() => vec!["string"],
            _ => vec!["any"],
        }
    }
}

struct Reader<'a> {
    document: &'a Value,
    budget: usize,
    /// The objects and arrays being read, to notice one that contains itself.
    ancestors: Vec<Layers<'a>>,
    complete: bool,
}

impl<'a> Reader<'a> {
    /// `inherited` is this value's part of an enclosing default.
    fn node(&mut self, schemas: &[&'a Value], inherited: Option<&'a Value>) -> Node {
        let mut alternatives = vec![Layers::default()];
        for schema in schemas {
            alternatives = self.combine(&alternatives, &[schema], 0);
        }
        let stated = |key: &str| alternatives.iter().find_map(|layers| layers.get(key));
        let default = stated("default").or(inherited).filter(|value| !value.is_null());
        let examples = stated("examples").and_then(Value::as_array).into_iter().flatten().chain(stated("example"));
        Node {
            description: alternatives.iter().find_map(|layers| layers.text("description")).unwrap_or_default(),
            default: default.cloned(),
            examples: examples.take(MAX_CHOICES).cloned().collect(),
            forms: alternatives.iter().flat_map(|layers| self.forms(layers, default)).collect(),
        }
    }

    /// Every way to satisfy one of `so_far` together with one of `options`.
    fn combine(&mut self, so_far: &[Layers<'a>], options: &[&'a Value], steps: usize) -> Vec<Layers<'a>> {
        let added: Vec<_> = options.iter().flat_map(|option| self.alternatives(option, steps)).collect();
        let pairs = so_far.iter().flat_map(|left| added.iter().map(|right| Layers([&left.0[..], &right.0].concat())));
        pairs.take(MAX_FORMS).collect()
    }

    fn alternatives(&mut self, schema: &'a Value, steps: usize) -> Vec<Layers<'a>> {
        let Some(keywords) = schema.as_object() else {
            return if *schema == false { Vec::new() } else { vec![Layers::default()] };
        };
        if steps > MAX_INDIRECTIONS || self.budget == 0 || !self.spend(cost(keywords)) {
            return self.unreadable();
        }
        let mut found = vec![Layers(vec![keywords])];
        if let Some(reference) = keywords.get("$ref").and_then(Value::as_str) {
            let Some(target) = self.resolve(reference) else { return self.unreadable() };
            found = self.combine(&found, &[target], steps + 1);
        }
        let branches = |key: &str| keywords.get(key).and_then(Value::as_array);
        for part in branches("allOf").into_iter().flatten() {
            found = self.combine(&found, &[part], steps + 1);
        }
        for options in [branches("anyOf"), branches("oneOf")].into_iter().flatten() {
            found = self.combine(&found, &options.iter().take(MAX_FORMS).collect::<Vec<_>>(), steps + 1);
        }
        found
    }

    fn resolve(&self, reference: &str) -> Option<&'a Value> {
        let pointer = percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy();
        let target = self.document.pointer(&pointer)?;
        let mut open = self.ancestors.iter().flat_map(|layers| &layers.0);
        let recursive = target.as_object().is_some_and(|target| open.any(|layer| std::ptr::eq(*layer, target)));
        (!recursive).then_some(target)
    }

    fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost);
        self.budget > 0
    }

    fn unreadable<T>(&mut self) -> Vec<T> {
        self.complete = false;
        Vec::new()
    }

    fn forms(&mut self, layers: &Layers<'a>, default: Option<&'a Value>) -> Vec<Form> {
        if self.ancestors.len() > MAX_DEPTH || !self.spend(1) {
            return self.unreadable();
        }
        if let Some(constant) = layers.get("const") {
            return vec![Form::Choice(vec![constant.clone()])];
        }
        if let Some(Value::Array(choices)) = layers.get("enum") {
            return vec![Form::Choice(choices.iter().take(MAX_CHOICES).cloned().collect())];
        }
        self.ancestors.push(layers.clone());
        let forms = layers.types().into_iter().map(|kind| self.form(kind, layers, default)).collect();
        self.ancestors.pop();
        forms
    }

    fn form(&mut self, kind: &str, layers: &Layers<'a>, default: Option<&'a Value>) -> Form {
        match kind {
            "string" => Form::Text(TextRules {
                format: layers.text("format"),
                pattern: layers.text("pattern"),
                min_length: layers.largest("minLength").unwrap_or_default() as usize,
                max_length: layers.smallest("maxLength").map(|length| length as usize),
            }),
            "integer" | "number" => Form::Number(NumberRules {
                integer: kind == "integer",
                minimum: layers.largest("minimum"),
                maximum: layers.smallest("maximum"),
                above: layers.largest("exclusiveMinimum"),
                below: layers.smallest("exclusiveMaximum"),
                multiple_of: layers.largest("multipleOf").filter(|step| *step > 0.0),
            }),
            "boolean" => Form::Boolean,
            "null" => Form::Null,
            "array" => Form::List(Box::new(self.list(layers, default))),
            "object" => Form::Object(self.properties(layers, default)),
            _ => Form::Any,
        }
    }

    fn list(&mut self, layers: &Layers<'a>, default: Option<&'a Value>) -> List {
        let tuple = layers.all("prefixItems").chain(layers.all("items")).find_map(Value::as_array);
        let items: Vec<_> = layers.all("items").filter(|items| !items.is_array()).collect();
        List {
            prefix: tuple.into_iter().flatten().take(MAX_FORMS).map(|item| self.node(&[item], None)).collect(),
            item: self.node(&items, default.and_then(|items| items.get(0))),
            min_items: layers.largest("minItems").unwrap_or_default() as usize,
            max_items: layers.smallest("maxItems").map(|count| count as usize),
            unique: layers.all("uniqueItems").any(|unique| *unique == true),
        }
    }

    fn properties(&mut self, layers: &Layers<'a>, default: Option<&'a Value>) -> Vec<Property> {
        let required: IndexSet<&str> =
            layers.all("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str).collect();
        let mut schemas: IndexMap<&str, Vec<&Value>> = IndexMap::new();
        for (key, schema) in layers.all("properties").filter_map(Value::as_object).flatten() {
            schemas.entry(key).or_default().push(schema);
        }
        for key in &required {
            schemas.entry(key).or_default();
        }
        self.spend(schemas.len());
        let property = |(key, schemas): (&str, Vec<&'a Value>)| Property {
            key: key.to_owned(),
            required: required.contains(key),
            node: self.node(&schemas, default.and_then(|entries| entries.get(key))),
        };
        schemas.into_iter().map(property).collect()
    }
}
