//! One entry of a `tools/list` result, read leniently: whatever has a name is a tool.

use serde_json::Value;

use super::kind::Kind;
use super::verb::Verb;
use super::words::{Words, clipped};
use crate::pattern::pattern;

/// One readable entry of a `tools/list` result, or a prompt or resource that is described as one.
#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(super) kind: Kind,
    /// The entry exactly as the server sent it.
    pub(crate) definition: Value,
}

/// The hints that a tool states. `None` means that it says nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Annotations {
    pub(crate) read_only: Option<bool>,
    pub(crate) destructive: Option<bool>,
    pub(crate) idempotent: Option<bool>,
    pub(crate) open_world: Option<bool>,
}

/// File formats that prose names without a dot, and their extensions.
const FORMATS: [(&str, &str); 27] = [
    ("markdown", "md"),
    ("json", "json"),
    ("yaml", "yaml"),
    ("toml", "toml"),
    ("csv", "csv"),
    ("xml", "xml"),
    ("html", "html"),
    ("pdf", "pdf"),
    ("excel", "xlsx"),
    ("xlsx", "xlsx"),
    ("docx", "docx"),
    ("word", "docx"),
    ("workbook", "xlsx"),
    ("spreadsheet", "xlsx"),
    ("pptx", "pptx"),
    ("powerpoint", "pptx"),
    ("presentation", "pptx"),
    ("picture", "png"),
    ("jpeg", "jpg"),
    ("tar", "tar"),
    ("archive", "zip"),
    ("png", "png"),
    ("image", "png"),
    ("python", "py"),
    ("notebook", "ipynb"),
    ("zip", "zip"),
    ("note", "md"),
];

impl Tool {
    /// Fails, with the reason, only when the entry has no usable name.
    pub(crate) fn read(definition: Value) -> Result<Self, String> {
        match definition.get("name") {
            Some(Value::String(name)) => Ok(Self { name: name.clone(), kind: Kind::Tool, definition }),
            Some(_) => Err("its name is not a string".to_owned()),
            None if definition.is_object() => Err("it has no name".to_owned()),
            None => Err("it is not an object".to_owned()),
        }
    }

    /// Empty when there is none.
    pub(crate) fn description(&self) -> &str {
        self.definition["description"].as_str().unwrap_or_default()
    }

    /// `null` when there is none.
    pub(crate) fn input_schema(&self) -> &Value {
        &self.definition["inputSchema"]
    }

    pub(crate) fn annotations(&self) -> Annotations {
        let hint = |key: &str| self.definition["annotations"][key].as_bool();
        Annotations {
            read_only: hint("readOnlyHint"),
            destructive: hint("destructiveHint"),
            idempotent: hint("idempotentHint"),
            open_world: hint("openWorldHint"),
        }
    }

    /// Whether it can only be run as a task, so that a plain call never reaches it.
    pub(crate) fn needs_task(&self) -> bool {
        self.definition["execution"]["taskSupport"] == "required"
    }

    /// Whether it states `readOnlyHint: true`.
    pub(crate) fn is_read_only(&self) -> bool {
        self.annotations().read_only == Some(true)
    }

    /// Whether the name has one of these lower-case words: `gitClone` and `git_clone` both have `clone`.
    pub(crate) fn name_has(&self, words: &[&str]) -> bool {
        self.words().iter().any(|word| words.contains(&word))
    }

    /// What the name says that the tool does.
    pub(crate) fn verb(&self) -> Verb {
        if self.is_tool() { Verb::of(&self.words()) } else { Verb::Read }
    }

    /// Whether it says that it changes nothing: by its annotation, or else by its name.
    pub(crate) fn only_reads(&self) -> bool {
        self.annotations().read_only.unwrap_or_else(|| self.is_read_style())
    }

    /// Whether the name says that it reads, lists, searches or describes.
    pub(crate) fn is_read_style(&self) -> bool {
        self.verb().only_looks()
    }

    /// The file extensions, without the dot, that the schema, description or name mentions. Likeliest first, at most 6.
    pub(crate) fn extensions(&self) -> Vec<String> {
        let schema = self.input_schema()["properties"].to_string();
        let text = format!("{} {}", clipped(&schema, 8000), clipped(self.description(), 4000));
        let in_name = pattern!(r"\w\.(md|txt|json|ya?ml|toml|csv|xml|html|pdf|xlsx|docx|pptx|png|jpg|py|js|ts|log)\b");
        let written = dotted_extensions(&text).chain(in_name.captures_iter(&text).map(|found| found[1].to_owned()));
        let words = Words::of_prose(&format!("{} {text}", self.name));
        let named = words.iter().filter_map(|word| FORMATS.iter().find(|(format, _)| *format == word));
        let named = named.map(|(_, extension)| (*extension).to_owned());
        written.chain(named).collect::<indexmap::IndexSet<_>>().into_iter().take(6).collect()
    }

    pub(super) fn words(&self) -> Words {
        Words::of_name(clipped(&self.name, 256))
    }
}

/// The extensions that stand alone in a text, as in "only .md or *.txt files".
pub(crate) fn dotted_extensions(text: &str) -> impl Iterator<Item = String> {
    pattern!(r#"(?:^|[\s(\[*'"`,/\\])\.\(?([a-z][a-z0-9]{0,7})\b"#).captures_iter(text).map(|found| found[1].to_owned())
}
