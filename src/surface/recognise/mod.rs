//! Reads from names and descriptions what one parameter is a target for. One file a class.

mod command;
mod git;
mod path;
mod sql;
mod url;

use super::schema::Schema;
use super::words::{Words, clipped, first_sentence};
use super::{Direction, Expects, Slot, Target, Tool, Verb};
use crate::pattern::pattern;
use crate::record::Class;

/// How much the parameter itself says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// It looks like a target, but of something that the harness cannot own, such as a hosted repository.
    Doubtful,
    /// A name such as `target`, which only a hint from the tool makes a target.
    Generic,
    /// Its description says what it is.
    Described,
    /// Its name or format says what it is.
    Strong,
}

/// What a server's tools, taken together, work on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Server {
    /// Most of them address a hosted service.
    Hosted,
    Unknown,
}

impl Server {
    pub(super) fn of(tools: &[(Tool, Schema)]) -> Self {
        let hosted =
            tools.iter().filter(|(tool, schema)| Context::new(tool, schema, Self::Unknown).is_hosted()).count();
        if hosted >= 5 && hosted * 2 > tools.len() { Self::Hosted } else { Self::Unknown }
    }
}

/// What the tool says about itself, against which each parameter is read.
pub(super) struct Context<'a> {
    name: Words,
    verb: Verb,
    server: Server,
    description: &'a str,
    /// The first sentence of the description.
    summary: &'a str,
    /// The names of the top-level parameters of any type, without case or word breaks.
    siblings: std::collections::HashSet<String>,
}

impl<'a> Context<'a> {
    pub(super) fn new(tool: &'a Tool, schema: &Schema, server: Server) -> Self {
        let description = clipped(tool.description(), 2000);
        Self {
            name: tool.words(),
            verb: tool.verb(),
            server,
            description,
            summary: first_sentence(description),
            siblings: schema.properties().iter().map(|property| Words::of_name(&property.key).joined()).collect(),
        }
    }

    pub(super) fn recognise(&self, slot: &Slot) -> Option<(Class, Strength)> {
        if slot.enumerated {
            return None;
        }
        let readings = [
            (Class::Command, command::strength(slot, self)),
            (Class::Sql, sql::strength(slot, self)),
            (Class::Git, git::strength(slot, self)),
            (Class::Path, path::strength(slot, self)),
            (Class::Url, url::strength(slot, self)),
        ];
        // Of equals the last is kept, so the most specific class goes last.
        let readings = readings.into_iter().rev().filter_map(|(class, strength)| Some((class, strength?)));
        let (class, strength) = readings.max_by_key(|(_, strength)| *strength)?;
        // An optional field deep in a document, such as a link in rich text, is data and not what the tool acts on.
        let buried = !slot.required && slot.depth() > 2;
        Some((class, if buried { Strength::Doubtful } else { strength }))
    }

    /// How the tool's name or description backs a class, in words for the report.
    pub(super) fn hint(&self, class: Class) -> Option<String> {
        let (in_name, in_description) = match class {
            Class::Command => command::hints(self),
            Class::Sql => sql::hints(self),
            Class::Git => git::hints(self),
            Class::Path => path::hints(self),
            Class::Url => url::hints(self),
            Class::Text | Class::Opaque => (None, None),
        };
        let by_name = in_name.map(|word| format!("name has \"{word}\""));
        by_name.or_else(|| in_description.map(|word| format!("description has \"{}\"", word.to_lowercase())))
    }

    /// What exactly a parameter of this class is, in a tool of the `primary` class.
    pub(super) fn target(&self, slot: &Slot, class: Class, primary: Class) -> Option<Target> {
        Some(match class {
            Class::Command => command::target(slot),
            Class::Sql => Target::Sql,
            Class::Git => Target::Repository,
            Class::Url => Target::Url,
            Class::Path if primary == Class::Git => Target::RepositoryFile,
            Class::Path if primary == Class::Command && path::is_working_directory(slot) => Target::WorkingDirectory,
            Class::Path => path::target(slot, self),
            Class::Text | Class::Opaque => return None,
        })
    }

    fn has_sibling(&self, names: &str) -> bool {
        names.split_ascii_whitespace().any(|name| self.siblings.contains(name))
    }

    fn has_id_sibling(&self) -> bool {
        self.siblings.iter().any(|name| name.ends_with("id"))
    }

    /// Whether the tool works on things that a service holds, so that its paths and repositories are not on this disk.
    fn is_hosted(&self) -> bool {
        const HOSTED_IDS: &str = "projectid projectkey repoid repositoryid reposlug reponame repositoryname bucket \
            bucketname driveid siteid folderid pod podname containerid sandboxid pullnumber";
        const SERVICES: &str = "github gitlab bitbucket gitea dropbox onedrive sharepoint gdrive s3 bucket webdav";
        let on_service = pattern!(
            r"(?i)\b(github|gitlab|bitbucket|gitea|dropbox|onedrive|sharepoint|google drive|s3|bucket|webdav|remote (file|director)|on (a|the) remote)"
        );
        self.has_sibling(HOSTED_IDS)
            || (self.has_sibling("owner org organization workspace") && self.has_sibling("repo repository"))
            || self.name.has(SERVICES)
            || on_service.is_match(self.summary)
            || (self.server == Server::Hosted
                && !pattern!(r"(?i)\b(file|director|folder|git\b)").is_match(self.summary))
    }
}

/// A matching word of the tool's name, and one of its description.
type Hints<'a> = (Option<&'a str>, Option<&'a str>);

fn found<'a>(pattern: &regex::Regex, text: &'a str) -> Option<&'a str> {
    pattern.find(text).map(|found| found.as_str())
}

/// What a default or an example points at, if it is an address or a path that leaves the working directory.
pub(super) fn location_in(value: &str) -> Option<Target> {
    if pattern!(r"^([a-zA-Z][a-zA-Z0-9+.-]*://|www\.|git@)").is_match(value) {
        Some(Target::Url)
    } else if pattern!(r"^(/[\w.]|~(/|$)|\.\.([/\\]|$)|[a-zA-Z]:[/\\]|\$HOME)").is_match(value) {
        Some(Target::Path { direction: Direction::Plain, expects: Expects::Unknown })
    } else {
        None
    }
}

/// Whether the name is that of a machine, connection or process. The harness owns none that it could give.
pub(super) fn names_foreign_resource(name: &Words) -> bool {
    name.ends_with("host hosts hostname ip port pid dsn")
        || name.is("ipaddress serveraddress processid connectionstring connstr domain")
        || (name.ends_with("url uri") && name.has("connection database db jdbc"))
}
