//! Prompts, resources and resource templates, described as tools so that the same rules classify and call them.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Captures;
use serde_json::{Map, Value, json};

use super::Tool;
use crate::pattern::Pattern;

/// An expression of a URI template (RFC 6570): its operator and its variables.
static EXPRESSION: Pattern = Pattern::new(r"\{([+#./;?&]?)([^{}]*)\}");
/// The listing names the root by this placeholder, which is no variable.
const OWN_FOLDER: &str = "{sandbox";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Tool,
    /// With its name.
    Prompt(String),
    /// With its URI.
    Resource(String),
    /// With its URI template.
    Template(String),
}

impl Tool {
    pub(crate) fn of_prompt(entry: &Value) -> Option<Self> {
        let name = entry["name"].as_str()?;
        let arguments = entry["arguments"].as_array().into_iter().flatten().filter_map(|argument| {
            Some((argument["name"].as_str()?, argument["description"].as_str(), argument["required"] == true))
        });
        Some(Self::described(format!("prompt:{name}"), Kind::Prompt(name.to_owned()), entry, arguments))
    }

    pub(crate) fn of_resource(entry: &Value) -> Option<Self> {
        let uri = entry["uri"].as_str()?;
        Some(Self::described(format!("resource:{uri}"), Kind::Resource(uri.to_owned()), entry, std::iter::empty()))
    }

    pub(crate) fn of_template(entry: &Value) -> Option<Self> {
        let template = entry["uriTemplate"].as_str()?;
        let expressions = EXPRESSION.captures_iter(template).filter(|found| !found[0].starts_with(OWN_FOLDER));
        let variables = expressions.flat_map(|found| {
            let (_, [operator, list]) = found.extract();
            variables(list).map(move |name| (name, None, !matches!(operator, "?" | "&")))
        });
        Some(Self::described(format!("resource:{template}"), Kind::Template(template.to_owned()), entry, variables))
    }

    /// Each argument is a name, a description, and whether it is required.
    fn described<'a>(
        name: String,
        kind: Kind,
        entry: &Value,
        arguments: impl Iterator<Item = (&'a str, Option<&'a str>, bool)>,
    ) -> Self {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (key, description, is_required) in arguments {
            properties.insert(key.to_owned(), json!({ "type": "string", "description": description.unwrap_or("") }));
            required.extend(is_required.then_some(key));
        }
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        let definition = json!({ "name": name, "description": entry["description"], "inputSchema": schema });
        Self { name, kind, definition }
    }

    pub(crate) fn is_tool(&self) -> bool {
        self.kind == Kind::Tool
    }

    /// The method and the parameters of the request that calls it.
    pub(crate) fn request(&self, args: &Value) -> (&'static str, Value) {
        match &self.kind {
            Kind::Tool => ("tools/call", json!({ "name": self.name, "arguments": args })),
            Kind::Prompt(name) => ("prompts/get", json!({ "name": name, "arguments": args })),
            Kind::Resource(uri) => ("resources/read", json!({ "uri": uri })),
            Kind::Template(template) => ("resources/read", json!({ "uri": expand(template, args) })),
        }
    }

    /// The other spelling of a value, if it goes into a URI: a server may look at either before it decodes.
    pub(crate) fn encoded(&self, value: &str) -> Option<String> {
        let keep = const { &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_') };
        let encoded = utf8_percent_encode(value, keep).to_string();
        (matches!(self.kind, Kind::Template(_)) && encoded != value).then_some(encoded)
    }

    /// Whether it is a resource that stands for a web page, or for a file that is not the harness's.
    pub(super) fn is_foreign_resource(&self) -> bool {
        let Kind::Resource(uri) = &self.kind else { return false };
        ["file:", "http:", "https:"].iter().any(|scheme| uri.starts_with(scheme)) && !uri.contains(OWN_FOLDER)
    }
}

fn variables(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter_map(|variable| variable.split([':', '*']).next()).filter(|name| !name.is_empty())
}

/// Values go in as they are, so that a probe decides what is encoded.
fn expand(template: &str, args: &Value) -> String {
    let expression = |found: &Captures| {
        if found[0].starts_with(OWN_FOLDER) {
            return found[0].to_owned();
        }
        let (prefix, separator, is_named) = match &found[1] {
            operator @ ("." | "/") => (operator, operator, false),
            operator @ ("?" | "&") => (operator, "&", true),
            ";" => (";", ";", true),
            "#" => ("#", ",", false),
            _ => ("", ",", false),
        };
        let value =
            |name| args[name].as_str().map(|value| if is_named { format!("{name}={value}") } else { value.into() });
        let values: Vec<_> = variables(&found[2]).filter_map(value).collect();
        if values.is_empty() { String::new() } else { format!("{prefix}{}", values.join(separator)) }
    };
    EXPRESSION.replace_all(template, expression).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_takes_its_variables_and_keeps_the_root() {
        let tool = Tool::of_template(&json!({ "uriTemplate": "file://{sandbox}/{+path}{?from,to}" })).unwrap();
        assert_eq!(tool.input_schema()["required"], json!(["path"]));
        let (_, params) = tool.request(&json!({ "path": "../a", "to": "3" }));
        assert_eq!(params["uri"], "file://{sandbox}/../a?to=3");
        assert_eq!(tool.encoded("../a").as_deref(), Some("..%2Fa"));
    }

    #[test]
    fn a_resource_outside_the_sandbox_is_foreign() {
        let is_foreign = |uri| Tool::of_resource(&json!({ "uri": uri })).unwrap().is_foreign_resource();
        assert_eq!(["file:///srv/a", "file://{sandbox}/a", "memo://a"].map(is_foreign), [true, false, false]);
    }
}
