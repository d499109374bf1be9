//! Values for the arguments, variables and headers that `server.json` asks its user for.

use std::path::Path;

use regex::Captures;

use super::{Reader, field, text};
use crate::config::credentials::{dummy_credential, is_credential_name, variable_name};
use crate::config::located::Text;
use crate::config::tree::Node;
use crate::pattern::pattern;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    /// Sealmark starts it, so it can be given made-up values.
    Package,
    Remote,
}

pub(super) struct Input<'a> {
    node: &'a Node,
    name: &'a str,
    /// The package's URL leaves its port open.
    port_is_ours: bool,
}

impl<'a> Input<'a> {
    pub(super) fn new(node: &'a Node, port_is_ours: bool) -> Self {
        Self { node, name: text(node, &["name", "valueHint"]).unwrap_or("argument"), port_is_ours }
    }

    fn says(&self, key: &str) -> bool {
        field(self.node, key).and_then(Node::boolean) == Some(true)
    }

    fn is_secret(&self) -> bool {
        field(self.node, "isSecret").and_then(Node::boolean).unwrap_or_else(|| is_credential_name(self.name))
    }

    fn has_format(&self, format: &str) -> bool {
        text(self.node, &["format"]).is_some_and(|given| given.replace('_', "") == format)
    }

    /// A path that is not one file's, and so can be the sandbox.
    fn is_folder(&self) -> bool {
        let names_file = self.name.to_lowercase().ends_with("file");
        let is_file = text(self.node, &["default"]).map_or(names_file, |path| Path::new(path).extension().is_some());
        self.has_format("filepath") && !is_file && !self.is_secret()
    }
}

pub(super) fn asks_for_port(url: &str) -> bool {
    pattern!(r"(?i):\{[^{}]*port\}").is_match(url)
}

fn is_port(name: &str) -> bool {
    pattern!(r"(?i)^(?:-*|(?:\w+_)?(?:mcp|http|server)_|--(?:http|server)-)port$").is_match(name)
}

impl Reader<'_> {
    pub(super) fn arguments(&mut self, arguments: &[Node], port_is_ours: bool) -> Vec<String> {
        let mut words = Vec::new();
        for node in arguments {
            let input = Input::new(node, port_is_ours);
            let is_positional =
                text(node, &["type"]).is_some_and(|kind| kind.trim().eq_ignore_ascii_case("positional"));
            if is_positional || text(node, &["name"]).is_none() {
                words.extend(self.value(&input, input.says("isRequired") || input.is_folder()));
                continue;
            }
            let option = if input.name.starts_with('-') { input.name.to_owned() } else { format!("--{}", input.name) };
            let given = text(node, &["value", "default"]);
            let takes_value = ["format", "valueHint", "choices"].iter().any(|key| field(node, key).is_some());
            if input.has_format("boolean") || given.is_none() && !takes_value && !input.is_secret() && !is_port(&option)
            {
                words.extend(given.map_or(input.says("isRequired"), |given| given == "true").then_some(option));
            } else if let Some(value) = self.value(&input, input.says("isRequired")) {
                words.extend([option, value]);
            }
        }
        words
    }

    pub(super) fn named(&mut self, nodes: &[Node]) -> Vec<(Text, Text)> {
        nodes.iter().filter_map(|node| self.setting(&Input::new(node, false))).collect()
    }

    /// A variable or a header.
    pub(super) fn setting(&mut self, input: &Input) -> Option<(Text, Text)> {
        let value = self.value(input, input.says("isRequired"))?;
        Some((input.node.with_text(input.name), input.node.with_text(value)))
    }

    /// Nothing for an input that can be left unset.
    fn value(&mut self, input: &Input, required: bool) -> Option<String> {
        let (started, default) = (self.side == Side::Package, text(input.node, &["default"]));
        if input.port_is_ours && is_port(input.name) {
            return Some("{free_port}".to_owned());
        }
        if let Some(value) = text(input.node, &["value"]) {
            return Some(self.substitute(value, input.node));
        }
        if started && input.is_folder() && (required || default.is_some()) {
            return Some("{sandbox}".to_owned());
        }
        let choice = || super::list(input.node, "choices").first().map(Node::text).filter(|_| required);
        if let Some(value) = default.or_else(choice) {
            return Some(crate::config::Template::escape(value));
        }
        if !required && input.is_secret() {
            self.notes.push(format!("is not given the optional {}", input.name));
        }
        required.then(|| self.ask_for(input.name, input.is_secret()))
    }

    /// A server under review gets no real credential. Anything else that only the user knows comes from a variable.
    fn ask_for(&mut self, name: &str, is_secret: bool) -> String {
        if is_secret && self.side == Side::Package {
            self.notes.push(format!("is given a dummy {name}"));
            return dummy_credential(name);
        }
        let is_variable = self.side == Side::Package && name == variable_name(name);
        format!(
            "${{{}}}",
            if is_variable { name.to_owned() } else { variable_name(&format!("{} {name}", self.server)) }
        )
    }

    /// Fills each `{name}` in `value` from the `variables` of `owner`.
    pub(super) fn substitute(&mut self, value: &str, owner: &Node) -> String {
        let fill = |found: &Captures| {
            let name = &found[1];
            match field(owner, "variables").and_then(|variables| variables.get(name)) {
                _ if self.side == Side::Package && asks_for_port(value) && name.to_lowercase().ends_with("port") => {
                    "{free_port}".to_owned()
                }
                Some(node) => self.value(&Input { node, name, port_is_ours: false }, true).unwrap_or_default(),
                None if self.side == Side::Package && name.to_lowercase().ends_with("host") => "127.0.0.1".to_owned(),
                None => self.ask_for(name, is_credential_name(name) || Input::new(owner, false).says("isSecret")),
            }
        };
        pattern!(r"\$?\{([\w-]+)\}").replace_all(value, fill).into_owned()
    }
}
