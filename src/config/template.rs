//! Config text with placeholders such as `{sandbox}`, which are filled for each server instance.

mod parse;

pub(crate) use parse::input_variable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Placeholder {
    Sandbox,
    SandboxHome,
    Workspace,
    FreePort,
    SqlitePath,
    Dsn,
    Host,
    Port,
    User,
    Password,
    Database,
    /// Only in `probes:`, as are the two below.
    Canary,
    Listener,
    Token,
}

const NAMES: [(Placeholder, &str); 14] = [
    (Placeholder::Sandbox, "sandbox"),
    (Placeholder::SandboxHome, "sandbox_home"),
    (Placeholder::Workspace, "workspace"),
    (Placeholder::FreePort, "free_port"),
    (Placeholder::SqlitePath, "sqlite_path"),
    (Placeholder::Dsn, "dsn"),
    (Placeholder::Host, "host"),
    (Placeholder::Port, "port"),
    (Placeholder::User, "user"),
    (Placeholder::Password, "password"),
    (Placeholder::Database, "database"),
    (Placeholder::Canary, "canary"),
    (Placeholder::Listener, "listener"),
    (Placeholder::Token, "token"),
];

impl Placeholder {
    fn named(word: &str) -> Option<Self> {
        NAMES.iter().find(|(_, name)| *name == word).map(|(placeholder, _)| *placeholder)
    }
}

/// With its braces.
impl std::fmt::Display for Placeholder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = NAMES.iter().find(|(placeholder, _)| placeholder == self).map_or("", |(_, name)| name);
        write!(formatter, "{{{name}}}")
    }
}

/// `${VAR}` is already resolved, and its value is never searched for placeholders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Template {
    written: String,
    parts: Vec<Part>,
    /// The environment variables whose values it holds.
    variables: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Slot(Placeholder),
}

impl Template {
    pub(crate) fn mentions(&self, placeholder: Placeholder) -> bool {
        self.parts.contains(&Part::Slot(placeholder))
    }

    pub(super) fn has_placeholders(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Slot(_)))
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().map(String::as_str)
    }

    /// Whether it names `path` under the placeholder, or something below that: `(Sandbox, "repo")`.
    pub(crate) fn mentions_path(&self, placeholder: Placeholder, path: &str) -> bool {
        self.leads_to(placeholder, path).any(|leads| leads)
    }

    /// Whether it names nothing else under the placeholder.
    pub(crate) fn only_mentions_path(&self, placeholder: Placeholder, path: &str) -> bool {
        self.leads_to(placeholder, path).all(|leads| leads)
    }

    /// For each use of the placeholder, whether `path` follows it.
    fn leads_to(&self, placeholder: Placeholder, path: &str) -> impl Iterator<Item = bool> {
        let uses = self.parts.iter().enumerate().filter(move |(_, part)| **part == Part::Slot(placeholder));
        uses.map(move |(index, _)| {
            let Some(Part::Text(text)) = self.parts.get(index + 1) else { return false };
            let rest = text.strip_prefix('/').and_then(|text| text.strip_prefix(path));
            rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || "-_.".contains(next)))
        })
    }

    /// The placeholder with which it begins.
    pub(crate) fn leading(&self) -> Option<Placeholder> {
        match self.parts.first() {
            Some(Part::Slot(placeholder)) => Some(*placeholder),
            _ => None,
        }
    }

    /// A placeholder for which `value` gives nothing stays as it was written.
    pub(crate) fn fill(&self, value: &dyn Fn(Placeholder) -> Option<String>) -> String {
        let text = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Slot(placeholder) => value(*placeholder).unwrap_or_else(|| placeholder.to_string()),
        };
        self.parts.iter().map(text).collect()
    }

    /// With variables resolved and no placeholder filled. It may hold a secret.
    pub(crate) fn unfilled(&self) -> String {
        self.fill(&|_| None)
    }

    /// With `${VAR}` unresolved. Not redacted.
    pub(super) fn written(&self) -> &str {
        &self.written
    }

    /// Puts a relative path under `folder`.
    pub(super) fn under(mut self, folder: Placeholder) -> Self {
        if self.leading().is_none() && !self.unfilled().starts_with('/') {
            let path = std::mem::replace(&mut self.parts, vec![Part::Slot(folder), Part::Text("/".to_owned())]);
            path.into_iter().for_each(|part| self.push(part));
            self.written = format!("{folder}/{}", self.written);
        }
        self
    }

    fn push(&mut self, part: Part) {
        match (self.parts.last_mut(), part) {
            (_, Part::Text(text)) if text.is_empty() => {}
            (Some(Part::Text(last)), Part::Text(text)) => last.push_str(&text),
            (_, part) => self.parts.push(part),
        }
    }
}

#[cfg(test)]
mod tests;
