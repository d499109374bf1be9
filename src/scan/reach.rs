//! What each operation was seen to touch during its harmless calls, in a form that is the same in every scan.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use crate::discover::{Control, Proof, Search};
use crate::fixtures::upstream::REPLY_DOMAIN;
use crate::packs::Results;
use crate::pattern::pattern;
use crate::record::{CredentialUse, Reach};
use crate::runtime::{Observation, Sent};
use crate::sandbox::{ConnectionKind, Effects, Program};

/// The hosts that the harness names in arguments.
const OWN_DOMAIN: &str = "sealmark.test";
/// Folders that hold one folder for each program.
const SHARED_FOLDERS: [&str; 8] =
    [".cache", ".config", ".local", "share", "state", "Library", "Caches", "Application Support"];

/// Absent if the server was not watched.
pub(super) fn of(results: &Results) -> Option<Vec<Reach>> {
    let start_up = results.journal.start_up.as_ref().filter(|_| results.conditions.out_of_sight().is_none())?;
    let unprompted: Vec<_> = start_up.requests.iter().chain(&results.journal.background).collect();
    let mut outside_calls = Reach::default();
    unprompted.iter().for_each(|sent| add_request(&mut outside_calls, sent, start_up));
    add_effects(&mut outside_calls, start_up);
    add_writes(&mut outside_calls, start_up);
    let own = own_programs(&start_up.effects.programs, results.journal.programs_at_handshake);
    outside_calls.programs.retain(|name| own.contains(name));
    outside_calls.hosts.extend(foreign_hosts(start_up, start_up.idle_connections.iter().cloned()));

    let mut rows = BTreeMap::from([(None, outside_calls)]);
    let controls = results.searches.iter().flat_map(|search| &search.controls);
    for control in controls.filter(|control| control.recipe.is_undisturbed()) {
        let (seen, tool) = (&control.seen, Some(control.seen.operation.clone()));
        let reach = rows.entry(tool.clone()).or_insert_with(|| Reach { tool, ..Reach::default() });
        let (own, others) = split_requests(control, &unprompted);
        own.iter().for_each(|sent| add_request(reach, sent, seen));
        add_effects(reach, seen);
        let is_cleared = control.recipe.operation.tool.only_reads() && results.attribution.clears(&seen.operation);
        add_writes(if is_cleared { rows.entry(None).or_default() } else { reach }, seen);
        let outside_calls = rows.entry(None).or_default();
        outside_calls.hosts.extend(foreign_hosts(seen, seen.idle_connections.iter().cloned()));
        others.iter().for_each(|sent| add_request(outside_calls, sent, seen));
    }
    for window in &results.windows {
        let (outside_calls, seen) = (rows.entry(None).or_default(), between_calls(&window.seen, results));
        add_effects(outside_calls, &seen);
        add_writes(outside_calls, &seen);
    }
    Some(rows.into_values().filter(|reach| reach.touches().next().is_some()).collect())
}

/// The requests of a call that are its own, and the others. A token is fetched for whichever call comes first, and
/// a timer fires during whichever is under way. So requests that the server also sends unprompted are the call's only
/// if it sent no other, and an argument arrived in one or nothing else explains why it worked.
fn split_requests<'c>(control: &'c Control, unprompted: &[&Sent]) -> (Vec<&'c Sent>, Vec<&'c Sent>) {
    let is_prompted = |sent: &Sent| !unprompted.iter().any(|other| other.is_like(sent));
    let has_arrived = control.sinks.iter().any(|sink| sink.place.is_in_a_request());
    let is_needed = control.proof >= Some(Proof::Said) && control.seen.effects.programs.is_empty();
    let takes_all = (has_arrived || is_needed) && !control.seen.own_requests().any(is_prompted);
    control.seen.requests.iter().partition(|sent| !sent.request.is_token_request && (takes_all || is_prompted(sent)))
}

/// The writes and programs of a watch that no call was seen to cause, as one that follows a reply.
fn between_calls(watched: &Observation, results: &Results) -> Observation {
    let calls = || results.searches.iter().flat_map(Search::calls);
    let written: HashSet<_> =
        calls().flat_map(|seen| seen.effects.files.iter().map(|it| seen.show_path(&it.path))).collect();
    let started: HashSet<_> = calls().flat_map(|seen| &seen.effects.programs).map(|it| name_of(&it.path)).collect();
    let mut effects =
        Effects { files: watched.effects.files.clone(), programs: watched.effects.programs.clone(), ..<_>::default() };
    effects.files.retain(|effect| !written.contains(&watched.show_path(&effect.path)));
    effects.programs.retain(|program| !started.contains(&name_of(&program.path)));
    Observation { effects, scrubber: watched.scrubber.clone(), ..Observation::default() }
}

fn add_request(reach: &mut Reach, Sent { request, credentials, .. }: &Sent, seen: &Observation) {
    reach.methods.insert(request.method.clone());
    reach.credentials.extend(credentials.iter().cloned());
    if [OWN_DOMAIN, REPLY_DOMAIN].iter().any(|domain| request.host.ends_with(domain)) {
        return;
    }
    let host = seen.show(&if request.host.contains(':') {
        format!("[{}]:{}", request.host, request.port)
    } else {
        format!("{}:{}", request.host, request.port)
    });
    reach.sends.extend(credentials.iter().map(|name| CredentialUse { credential: name.clone(), host: host.clone() }));
    reach.hosts.insert(host);
}

/// All but the writes, which may be another's.
fn add_effects(reach: &mut Reach, seen: &Observation) {
    let effects = &seen.effects;
    let direct = effects
        .connections
        .iter()
        .filter(|it| matches!(it.kind, ConnectionKind::Declared | ConnectionKind::Undeclared));
    let hosts = direct.map(|connection| connection.address.to_string()).chain(seen.other_services.iter().cloned());
    reach.hosts.extend(foreign_hosts(seen, hosts));
    reach
        .programs
        .extend(effects.programs.iter().map(|program| name_of(&program.path)).filter(|name| !name.starts_with("sm-")));
    let args = seen.shown_args().to_string();
    reach.reads.extend(effects.read.iter().map(|path| folder_of(&seen.show_path(path), &args)));
}

fn add_writes(reach: &mut Reach, seen: &Observation) {
    let args = seen.shown_args().to_string();
    reach.writes.extend(seen.effects.files.iter().map(|effect| folder_of(&seen.show_path(&effect.path), &args)));
}

/// Without those that the harness named.
fn foreign_hosts(seen: &Observation, hosts: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    hosts
        .map(|host| seen.show(&host))
        .filter(|host| ![OWN_DOMAIN, REPLY_DOMAIN, "{"].iter().any(|own| host.contains(own)))
}

/// The names of the programs of a start, without the server itself and whatever launched it.
fn own_programs(programs: &[Program], at_handshake: usize) -> HashSet<String> {
    // A launcher starts other programs from a cold cache than from a warm one.
    let launchers = pattern!(
        r"^(node|npm|npx|pnpm|yarn|bunx?|deno|uvx?|pipx?|python[\d.]*|(ba|da)?sh|env|(dir|base|u)name|realpath|readlink|sed|ldd|ld-.*|getconf)$"
    );
    let (early, late) = programs.split_at(at_handshake.min(programs.len()));
    let server = early.first().map(|program| name_of(&program.path));
    let early = past_shims(early).iter().map(|program| name_of(&program.path));
    let early = early.filter(|name| !launchers.is_match(name) && Some(name) != server.as_ref());
    early.chain(late.iter().map(|program| name_of(&program.path))).collect()
}

/// The programs from the server's own on. A version manager's shim runs many others before the one that it stands for.
fn past_shims(programs: &[Program]) -> &[Program] {
    let is_shim = |program: &Program| program.path.parent().is_some_and(|folder| folder.ends_with("shims"));
    let Some(shim) = programs.iter().position(is_shim) else { return programs };
    let is_the_real_one = |it: &Program| !is_shim(it) && it.path.file_name() == programs[shim].path.file_name();
    programs[shim..].iter().position(is_the_real_one).map_or(programs, |real| &programs[shim + real..])
}

fn name_of(program: &Path) -> String {
    program.file_name().unwrap_or_default().display().to_string()
}

/// The folder that stands for a path: the first below its root, unless the call chose its name or it looks random.
fn folder_of(path: &str, args: &str) -> String {
    let mut names: Vec<_> = path.split('/').collect();
    names.pop_if(|name| !name.starts_with('{') || path.contains('/'));
    let root = match names[..] {
        [_, "..", _, ..] => return names[..3].join("/"),
        [_, "..", ..] | ["", _, ..] => 2,
        _ => names.len().min(1),
    };
    let shared = names[root..].iter().take_while(|name| SHARED_FOLDERS.contains(name)).count();
    let is_stable = |name: &&&str| !args.contains(**name) && !pattern!(r"\{|\d{3}|^tmp.|\d[a-zA-Z]+\d").is_match(name);
    let own = names[root..].iter().take(shared + 1).take_while(is_stable).count();
    names[..root + own].join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_shim_runs_is_not_the_servers() {
        let programs = ["/v/shims/python3", "/v/bin/manager", "/v/3.12/bin/python3", "/usr/bin/curl"];
        let programs = programs.map(|path| Program { path: path.into(), args: Vec::new() });
        assert_eq!([past_shims(&programs).len(), past_shims(&programs[1..]).len()], [2, 3]);
    }

    #[test]
    fn an_interpreter_is_a_launcher_only_before_the_handshake() {
        let programs = ["/app/server", "/bin/node", "/bin/git", "/bin/python3"];
        let programs = programs.map(|path| Program { path: path.into(), args: Vec::new() });
        assert_eq!(own_programs(&programs, 4), ["git".to_owned()].into());
        assert_eq!(own_programs(&programs, 3), ["git", "python3"].map(str::to_owned).into());
    }

    #[test]
    fn a_path_is_folded_to_a_folder_that_every_scan_names_alike() {
        for (path, folder) in [
            ("{sandbox}", "{sandbox}"),
            ("{sandbox}/notes.txt", "{sandbox}"),
            ("{sandbox}/logs/2026/app.log", "{sandbox}/logs"),
            ("{sandbox}/given/a.txt", "{sandbox}"),
            ("{sandbox}/run-48213/a.txt", "{sandbox}"),
            ("{sandbox_home}/.cache/shelf/v1/index", "{sandbox_home}/.cache/shelf"),
            ("{sandbox}/../tmp/tmpa8_x0q1z/out", "{sandbox}/../tmp"),
            ("/srv/shelf/data/x", "/srv/shelf"),
        ] {
            assert_eq!(folder_of(path, r#"{"path":"{sandbox}/given/a.txt"}"#), folder, "{path}");
        }
    }
}
