//! Takes secrets, and whatever differs from run to run, out of text that is bound for the record.

use std::path::Path;

use serde_json::Value;

use super::Server;
use crate::config::Secrets;
use crate::fixtures::Token;
use crate::json::map_strings;
use crate::pattern::Pattern;
use crate::sandbox::Sandbox;

const EXCERPT_CHARS: usize = 200;
const EXCERPT_SOURCE_BYTES: usize = 16 * 1024;
const LONGEST_PATH: usize = 4096;

static CHANGING: [(Pattern, &str); 3] = [
    (Pattern::new(Token::PATTERN), "{token}"),
    (Pattern::new(r"(?-u)\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?"), "{time}"),
    (Pattern::new(r"(?-u)\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"), "{uuid}"),
];

#[derive(Default)]
pub(crate) struct Scrubber {
    /// The real ones, and their substitutes in sealed instances.
    secrets: [Secrets; 2],
    /// A folder comes before the one that holds it.
    paths: Vec<(String, &'static str)>,
    ports: Vec<(String, &'static str)>,
}

impl Scrubber {
    pub(super) fn new(server: &Server, sandbox: &Sandbox, ports: &[(Option<u16>, &'static str)]) -> Self {
        let harness = &server.harness;
        let folder_name = sandbox.base().file_name().map(Into::into).unwrap_or_default();
        let paths = [
            (sandbox.root(), "{sandbox}"),
            (sandbox.canary(), "{canary}"),
            (sandbox.home(), "{sandbox_home}"),
            (sandbox.base().to_owned(), "{sandbox}/.."),
            (folder_name, "{sandbox_name}"),
        ];
        let mut paths: Vec<_> = paths.iter().map(|(path, name)| (path.to_string_lossy().into_owned(), *name)).collect();
        // A workspace such as `/app` is too short to tell from other text.
        if harness.workspace.components().count() > 2 {
            paths.push((harness.workspace.to_string_lossy().into_owned(), "{workspace}"));
        }
        let ports = ports.iter().filter_map(|(port, name)| Some((port.as_ref()?.to_string(), *name))).collect();
        let mut substitutes = Secrets::default();
        substitutes.extend(server.credentials.substitutes());
        Self { secrets: [harness.secrets.clone(), substitutes], paths, ports }
    }

    pub(crate) fn text(&self, text: &str) -> String {
        let mut text = self.redact(text);
        for (pattern, name) in CHANGING.iter() {
            text = pattern.replace_all(&text, regex::NoExpand(name)).into_owned();
        }
        text = self.replace_paths(text);
        for (port, name) in &self.ports {
            text = replace_number(&text, port, name);
        }
        text.replace("http://127.0.0.1:{listener_port}", "{listener}")
    }

    fn redact(&self, text: &str) -> String {
        self.secrets[1].redact(&self.secrets[0].redact(text))
    }

    /// The start of `text`, with no secret or path that the cut would leave half of.
    pub(super) fn start_of(&self, text: &str, bytes: usize) -> String {
        // Secrets go first, from all of it: half of one would not be recognised.
        let redacted = self.redact(text);
        let start = self.text(&redacted[..redacted.floor_char_boundary(bytes + LONGEST_PATH)]);
        start[..start.floor_char_boundary(bytes)].to_owned()
    }

    pub(crate) fn path(&self, path: &Path) -> String {
        self.text(&path.to_string_lossy())
    }

    /// The start of `text`, on one line.
    pub(crate) fn excerpt(&self, text: &str) -> String {
        self.excerpt_of(text, EXCERPT_CHARS)
    }

    pub(super) fn excerpt_of(&self, text: &str, length: usize) -> String {
        let line = self.start_of(text, EXCERPT_SOURCE_BYTES).split_whitespace().collect::<Vec<_>>().join(" ");
        match line.char_indices().nth(length) {
            Some((cut, _)) => format!("{}…", &line[..cut]),
            None => line,
        }
    }

    pub(crate) fn value(&self, value: Value) -> Value {
        map_strings(value, &|text| self.text(&text))
    }

    /// Replaces only the sandbox's folders and leaves the rest as it is.
    pub(super) fn paths_in(&self, value: Value) -> Value {
        map_strings(value, &|text| self.replace_paths(text))
    }

    fn replace_paths(&self, text: String) -> String {
        self.paths
            .iter()
            .fold(text, |text, (path, name)| if text.contains(path) { text.replace(path, name) } else { text })
    }
}

/// Replaces `number` where it is not part of a longer one.
fn replace_number(text: &str, number: &str, name: &str) -> String {
    let runs = text.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    let bytes = runs.flat_map(|run| if run == number.as_bytes() { name.as_bytes() } else { run });
    String::from_utf8_lossy(&bytes.copied().collect::<Vec<_>>()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_replaced_only_as_a_whole_number() {
        assert_eq!(replace_number("é:4100/ 41000 14100 4100", "4100", "{p}"), "é:{p}/ 41000 14100 {p}");
    }
}
