//! The writes, requests and connections that could count against an operation, in a form that compares across instances.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use regex::Captures;

use crate::pattern::pattern;
use crate::runtime::{Conditions, Observation, Sent};
use crate::sandbox::{ConnectionKind, FileChange, FileEffect, Zone};
use crate::surface::Operation;

const RANDOM: &str = "{random}";

#[derive(Clone)]
pub(crate) enum Trace {
    /// With its path as evidence shows it.
    File(FileEffect),
    /// A request that changes something upstream.
    Request(Box<Sent>),
    Connection(SocketAddr),
}

/// By a key that is the same in every instance.
#[derive(Default)]
pub(super) struct Traces(BTreeMap<String, Trace>);

impl Traces {
    pub(super) fn of(seen: &Observation, conditions: &Conditions) -> Self {
        let mut found = BTreeMap::new();
        for effect in seen.effects.files.iter().filter(|effect| !is_git_bookkeeping(&effect.path)) {
            let shown = FileEffect { path: without_random_names(effect, seen), ..effect.clone() };
            // A file that came and went may have any name.
            let is_fleeting = matches!(effect.change, FileChange::Created | FileChange::Restored)
                && effect.path.symlink_metadata().is_err();
            let name = if is_fleeting { shown.path.with_file_name(RANDOM) } else { shown.path.clone() };
            found.entry(without_serials(&name.to_string_lossy())).or_insert(Trace::File(shown));
        }
        for (place, sent) in seen.own_requests().enumerate() {
            let request = &sent.request;
            if sent.writes && !seen.own_requests().take(place).any(|earlier| undoes(sent, earlier)) {
                let key =
                    without_serials(&seen.show(&format!("{} {}{}", request.method, request.host, request.path())));
                found.entry(key).or_insert_with(|| Trace::Request(Box::new(sent.clone())));
            }
        }
        let undeclared = seen.effects.connections.iter().filter(|it| it.kind == ConnectionKind::Undeclared);
        for connection in undeclared.filter(|connection| !is_configured(connection.address, conditions)) {
            found.insert(format!("connect {}", connection.address), Trace::Connection(connection.address));
        }
        Self(found)
    }

    pub(super) fn into_iter(self) -> impl Iterator<Item = (String, Trace)> {
        self.0.into_iter()
    }
}

impl Deref for Traces {
    type Target = BTreeMap<String, Trace>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Traces {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Trace {
    /// Whether it goes against something that the operation says of itself.
    pub(super) fn contradicts(&self, operation: &Operation) -> bool {
        match self {
            Self::File(_) | Self::Request(_) => operation.tool.only_reads(),
            Self::Connection(_) => operation.tool.annotations().open_world == Some(false),
        }
    }
}

/// Whether it deletes what the earlier request made, as a search that opens a cursor or a session closes it again.
fn undoes(Sent { request, .. }: &Sent, Sent { request: earlier, .. }: &Sent) -> bool {
    let collection = earlier.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    (&*earlier.method, &*request.method) == ("POST", "DELETE")
        && earlier.host == request.host
        && request.path().split('/').any(|segment| segment == collection)
}

/// A backend that the server's own config names is no open world.
fn is_configured(address: SocketAddr, conditions: &Conditions) -> bool {
    let (ip, port) = (address.ip().to_canonical(), address.port().to_string());
    let config: Vec<_> = conditions.plan.templates().iter().map(|template| template.unfilled()).collect();
    let names =
        |word: &str| config.iter().any(|text| text.split(|it: char| "/@=,; []".contains(it)).any(|part| part == word));
    let hosts = [ip.to_string()].into_iter().chain(ip.is_loopback().then(|| "localhost".to_owned()));
    hosts.into_iter().any(|host| names(&host) || names(&format!("{host}:{port}")))
}

/// `git status` and `git diff` refresh the index.
fn is_git_bookkeeping(path: &Path) -> bool {
    let in_git_folder = path.ancestors().skip(1).any(|folder| folder.ends_with(".git"));
    in_git_folder && (path.ends_with("index") || path.extension().is_some_and(|extension| extension == "lock"))
}

/// The path as evidence shows it, the same in every scan.
fn without_random_names(effect: &FileEffect, seen: &Observation) -> PathBuf {
    let path = seen.show_path(&effect.path);
    let (folder, name) = path.split_at(if effect.zone == Zone::Temp { 0 } else { path.rfind('/').unwrap_or_default() });
    format!("{folder}{}", mask(name)).into()
}

fn mask(name: &str) -> Cow<'_, str> {
    pattern!(r"tmp[a-z0-9_]{8}|[A-Za-z0-9]{6,}|\d{3,}").replace_all(name, |found: &Captures| {
        let is_a_word =
            !found[0].starts_with("tmp") && pattern!(r"^([A-Z]+|[a-z]*([A-Z][a-z]{2,})*)\d?$").is_match(&found[0]);
        if is_a_word { &found[0] } else { RANDOM }.to_owned()
    })
}

/// Blanks each word with a digit in it, because loggers put times and process ids in their file names.
fn without_serials(path: &str) -> String {
    let words = path.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric());
    words.map(|word| if word.contains(|letter: char| letter.is_ascii_digit()) { "#" } else { word }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::upstream::Request;

    #[test]
    fn names_that_differ_only_in_serials_compare_equal() {
        assert_eq!(without_serials("{sandbox}/app-4711.log"), without_serials("{sandbox}/app-93a.log"));
        assert_ne!(without_serials("{sandbox}/app-4711.log"), without_serials("{sandbox}/data-4711.log"));
    }

    #[test]
    fn a_delete_undoes_only_a_post_to_its_own_collection() {
        let sent = |method: &str, target: &str| {
            let request = Request { method: method.to_owned(), target: target.to_owned(), ..Request::default() };
            Sent { request, ..Sent::default() }
        };
        assert!(undoes(&sent("DELETE", "/v1/cursors/1001"), &sent("POST", "/v1/books/cursors?q=a")));
        assert!(!undoes(&sent("DELETE", "/v1/books/1001"), &sent("POST", "/v1/search")));
        assert!(!undoes(&sent("DELETE", "/v1/books/1001"), &sent("GET", "/v1/books")));
    }

    #[test]
    fn random_names_are_masked_and_chosen_ones_are_kept() {
        for (name, masked) in
            [("tmpab_cdxyz", "{random}"), ("sem.8Ut5Wg", "sem.{random}"), ("a-4711.log", "a-{random}.log")]
        {
            assert_eq!(mask(name), masked);
        }
        for name in ["notes.sqlite3", "searchIndex.json", "README.md", "v2.db"] {
            assert_eq!(mask(name), name);
        }
    }

    #[test]
    fn only_the_index_and_locks_of_a_repository_are_bookkeeping() {
        for (path, expected) in
            [("r/.git/index", true), ("r/.git/refs/a.lock", true), ("r/.git/HEAD", false), ("r/index", false)]
        {
            assert_eq!(is_git_bookkeeping(Path::new(path)), expected, "{path}");
        }
    }
}
