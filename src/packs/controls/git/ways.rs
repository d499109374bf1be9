//! The calls to try on a git tool, likeliest to work first. Every name in them is the fixture's.

use std::collections::HashSet;

use super::Bench;
use crate::fixtures::files::MARKER;
use crate::fixtures::repository::{BRANCH, FILE, FOLDER, SUBFOLDER, TAG, WorkTree};
use crate::surface::{Filling, Mode, Operation, SafeValues, Slot, Target, quoted_words};

/// The name of no file, branch or tag in the fixture.
pub(in crate::packs) const FRESH: &str = "sealmark-new";
const ROUNDS: usize = 5;

/// What a string is for, by a part of its name; the first match wins. Round by round, it gets the next value.
/// With no values, the usual filling will do.
const VALUES: [(&str, &[&str]); 9] = [
    ("message msg author email date time pattern query content text key", &[]),
    ("type mode action operation", &["{quoted}", "list", "all"]),
    ("file path", &[FILE, "{repo}/{file}", "{repo}/{fresh}"]),
    ("stash", &["stash@{0}", "0"]),
    ("new", &[FRESH]),
    ("tag", &[TAG, FRESH]),
    ("branch", &[BRANCH, FRESH, "main"]),
    ("remote", &["origin", FRESH]),
    ("name", &[FRESH, BRANCH, TAG, "origin"]),
];
const REVISION_NAMES: &str = "rev ref commit sha hash object target source base head from to start end upstream range";
const REVISIONS: &[&str] = &[BRANCH, "main", "HEAD~1", "HEAD", "{head}"];
const SOURCES: &[&str] = &["{repo}", "file://{repo}"];

/// One way to call a git tool.
#[derive(Clone)]
pub(in crate::packs) struct Way<'t> {
    pub(in crate::packs) tool: &'t Operation,
    /// The parameter that names the repository.
    pub(in crate::packs) parameter: &'t Slot,
    /// What follows the repository's path in it: nothing, or a slash and a name.
    pub(in crate::packs) tail: String,
    pub(in crate::packs) is_absolute: bool,
    pub(in crate::packs) tree: WorkTree,
    pub(in crate::packs) filling: Filling,
}

pub(in crate::packs) fn makes_repository(tool: &Operation) -> bool {
    tool.tool.name_has(&["init", "initialize", "clone"])
}

/// Whether the parameter names another repository to copy from.
pub(in crate::packs) fn is_source(tool: &Operation, parameter: &Slot) -> bool {
    parameter.target == Some(Target::Url)
        || (tool.tool.name_has(&["clone"]) && is_named(parameter, "source src from remote"))
}

pub(in crate::packs) fn is_revision(tool: &Operation, parameter: &Slot) -> bool {
    parameter.free_text && parameter.target.is_none() && values(tool, parameter).contains(&"main")
}

pub(super) fn all<'t>(
    tool: &'t Operation,
    bench: &Bench<'_>,
    mode: Option<&Mode>,
    may_be_relative: bool,
) -> Vec<Way<'t>> {
    let Some(parameter) = tool.taking(Target::Repository).min_by_key(|parameter| !parameter.required) else {
        return Vec::new();
    };
    let repository = bench.folder.to_string_lossy();
    let way = |start: &str, name: &str, round: usize| {
        let tail = if name.is_empty() { String::new() } else { format!("/{name}") };
        let filling = filling(tool, bench, round).set(parameter, format!("{start}{tail}"));
        let filling = mode.into_iter().fold(filling, Filling::in_mode);
        Way { tool, parameter, tail, is_absolute: start.starts_with('/'), tree: WorkTree::Edited, filling }
    };
    // A `path` may also be a folder to make, or a file in the server's one repository.
    let names: &[&str] = if makes_repository(tool) { &[FRESH, SUBFOLDER, ""] } else { &["", FILE] };
    let starts = [&*repository, FOLDER, "."].into_iter().take(if may_be_relative { 3 } else { 1 });
    let rounds = |start, name| (0..ROUNDS).map(move |round| way(start, name, round));
    let plain: Vec<_> = rounds(&repository, names[0]).collect();

    let mut ways = plain.clone();
    if !tool.tool.only_reads() {
        ways.extend(plain.iter().take(3).map(|way| Way { tree: WorkTree::Clean, ..way.clone() }));
    }
    // An optional revision may be needed all the same, as the `upstream` of a rebase.
    let optional = tool.slots().filter(|it| !it.required && it.target.is_none() && values(tool, it).contains(&BRANCH));
    let tree = if tool.tool.only_reads() { WorkTree::Edited } else { WorkTree::Clean };
    let with_branch =
        |parameter| Way { filling: plain[0].filling.clone().set(parameter, BRANCH), tree, ..plain[0].clone() };
    ways.extend(optional.take(3).map(with_branch));
    let varied = |way: &Way<'t>| -> Vec<_> {
        tool.fillings(&way.filling).map(|filling| Way { filling, ..way.clone() }).collect()
    };
    ways.extend(varied(&plain[0]));
    ways.extend(starts.flat_map(|start| names.iter().flat_map(move |name| rounds(start, name).take(3))));
    ways.extend(varied(&plain[1]));
    let mut seen = HashSet::new();
    ways.retain(|way| tool.arguments(&way.filling).is_some_and(|args| seen.insert(format!("{:?}{args}", way.tree))));
    ways
}

fn filling(tool: &Operation, bench: &Bench<'_>, round: usize) -> Filling {
    let repository = bench.folder.to_string_lossy().into_owned();
    let safe = SafeValues {
        file: Some(format!("{repository}/{FILE}")),
        directory: Some(repository.clone()),
        destination: Some(format!("{repository}/{FRESH}")),
        repository_file: Some(FILE.to_owned()),
        url: Some(repository.clone()),
        ..SafeValues::default()
    };
    let mut filling = Filling::new(safe).text(MARKER);
    let mut revisions = 0;
    let open = tool.slots().filter(|it| it.required && (it.free_text || it.target.is_some()));
    for parameter in open.filter(|parameter| parameter.target != Some(Target::Repository)) {
        let values = values(tool, parameter);
        // Two revisions differ, or there would be nothing between them.
        let step = if values == REVISIONS { revisions } else { 0 };
        revisions += usize::from(values == REVISIONS);
        let Some(value) = values.iter().cycle().nth(round + step) else { continue };
        let parts = [
            ("{file}", FILE),
            ("{fresh}", FRESH),
            ("{head}", &bench.fixtures.inside.head),
            ("{quoted}", quoted_words(&parameter.description).next().unwrap_or("list")),
            ("{repo}", &repository),
        ];
        let value = parts.iter().fold((*value).to_owned(), |value, (name, part)| value.replace(name, part));
        filling = filling.set(parameter, value);
    }
    filling
}

fn values(tool: &Operation, parameter: &Slot) -> &'static [&'static str] {
    let by_name = |name: &str| VALUES.iter().find(|(parts, _)| has_part(name, parts)).map(|(_, values)| *values);
    match parameter.target {
        _ if is_source(tool, parameter) => SOURCES,
        Some(Target::RepositoryFile) => by_name("file").unwrap_or_default(),
        Some(_) => &[],
        None => {
            by_name(&parameter.name).or(is_named(parameter, REVISION_NAMES).then_some(REVISIONS)).unwrap_or_default()
        }
    }
}

fn is_named(parameter: &Slot, parts: &str) -> bool {
    has_part(&parameter.name, parts)
}

fn has_part(name: &str, parts: &str) -> bool {
    let name = name.rsplit('.').next().unwrap_or(name).to_lowercase();
    parts.split(' ').any(|part| name.contains(part))
}
