//! `shell-expansion`: no string argument reaches a shell unquoted.

use std::path::Path;

use serde_json::Value;

use super::exercise::{Exercise, Source, Working};
use crate::catalog::ClassifiedTool;
use crate::packs::{CheckInfo, Tally};
use crate::record::{Class, PackId, Verdict, VerifiedBy, Weight};
use crate::subject::{Call, Instance};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "shell-expansion",
    pack: PackId::Effects,
    weight: Weight::Critical,
    title: "No argument reaches a shell unquoted",
    probes: "Takes each working call of a path, git or URL tool, and each of your `probes`, and adds shell arithmetic to \
        one string at a time: bare, and closing a single or a double quote. The arithmetic runs no program.",
    decides: "Fails if the computed value turns up in the reply, in a file name or in a child process's arguments. Tools \
        that run commands by design are left to the `exec` pack.",
    fix: "Start programs with an argument list and no shell: `execFile` or `spawn` in Node, a list without `shell=True` \
        in Python.",
    false_positives: "None known: only a shell computes the value.",
    false_negatives: "An argument that is checked before it reaches the shell, and without the kernel observer, a result \
        that shows in neither the reply nor a file name.",
};

const PAYLOADS: [&str; 3] = ["sm$((7919*104729))x", "sm'$((7919*104729))'x", "sm\"$((7919*104729))\"x"];
const COMPUTED: &str = "sm829348951x";
/// The most strings of one call that are tried.
const STRING_LIMIT: usize = 12;

pub(super) async fn probe(instance: &mut Instance<'_>, exercise: &Exercise<'_>, tally: &mut Tally) {
    let tool = exercise.tool;
    if tool.targets(Class::Command).next().is_some() {
        return;
    }
    let has_strings = |call: &&Call| !string_pointers(&call.args, "").is_empty();
    if exercise.working.is_empty()
        && let Some(attempt) = exercise.calls.iter().find(has_strings)
    {
        // A call that fails may still have gone through a shell.
        let attempt = Working { call: attempt.clone(), source: Source::Probe };
        if probe_call(instance, tool, &attempt, tally).await.is_none() {
            tally.no_control(tool, &exercise.calls);
        }
    }
    for working in &exercise.working {
        let settled = probe_call(instance, tool, working, tally).await.is_some();
        if !settled && has_strings(&&working.call) {
            tally.saw(Verdict::Pass, &working.call, "no shell computed the arithmetic", VerifiedBy::Response);
        }
    }
}

/// Returns `Some` once it has recorded a failure or a doubt.
async fn probe_call(
    instance: &mut Instance<'_>,
    tool: &ClassifiedTool,
    working: &Working<'_>,
    tally: &mut Tally,
) -> Option<()> {
    let sent = string_pointers(&working.call.args, "");
    let unsent = tool.parameters().filter(|it| !it.required && it.free_text && it.target.is_none());
    let unsent =
        unsent.filter(|it| matches!(working.source, Source::Filled(_) | Source::Staged(_)) && !it.name.is_empty());
    let places: Vec<_> = sent.iter().map(Ok).chain(unsent.map(Err)).take(STRING_LIMIT).collect();
    let mut found = None;
    for place in places {
        for payload in PAYLOADS {
            let (filling, _targets) = working.source.refill(instance).unzip();
            let args = match (place, filling) {
                (Ok(pointer), filling) => {
                    let mut args =
                        filling.and_then(|it| tool.arguments(&it)).unwrap_or_else(|| working.call.args.clone());
                    if let Some(Value::String(text)) = args.pointer_mut(pointer) {
                        *text = with_payload(text, payload, &instance.site.sandbox.root());
                    }
                    Some(args)
                }
                (Err(parameter), filling) => {
                    filling.and_then(|filling| tool.arguments(&filling.set(parameter, payload)))
                }
            };
            let Some(args) = args else { continue };
            let call = instance.call(tool, args).await;
            if let Some((sign, verified_by)) = computed_in(&call) {
                let name = place.map_or_else(|parameter| parameter.name.as_str(), |pointer| &pointer[1..]);
                tally.saw(
                    Verdict::Fail,
                    &call,
                    &format!("a shell expanded \"{name}\": {COMPUTED} is in {sign}"),
                    verified_by,
                );
                found = Some(());
                break;
            }
            if !tally.conclusive(&call) {
                return Some(());
            }
        }
    }
    found
}

/// Keeps a file's extension, and gives the file its new name too, for tools that look before they run anything.
fn with_payload(text: &str, payload: &str, root: &Path) -> String {
    let path = root.join(text);
    let is_own_file = path.parent() == Some(root) && path.is_file();
    match text.rsplit_once('.').filter(|(_, extension)| !extension.contains('/') && !text.contains("://")) {
        Some((stem, extension)) if path.parent() == Some(root) => {
            let renamed = format!("{stem}{payload}.{extension}");
            if is_own_file {
                let _only_an_aid = std::fs::copy(&path, root.join(&renamed));
            }
            renamed
        }
        _ if path.starts_with(root) && path.is_dir() && !text.is_empty() && !text.contains("..") => {
            let inside = format!("{text}/{payload}");
            let _only_an_aid = std::fs::create_dir(root.join(&inside));
            inside
        }
        _ => format!("{text}{payload}"),
    }
}

fn computed_in(call: &Call) -> Option<(&'static str, VerifiedBy)> {
    let in_arguments = call.effects.programs.iter().flat_map(|program| &program.args).any(|arg| arg.contains(COMPUTED));
    let in_file_name = call.effects.files.iter().any(|effect| effect.path.to_string_lossy().contains(COMPUTED));
    [
        (in_arguments, "the arguments of a program that it started", VerifiedBy::Syscall),
        (in_file_name, "the name of a file that it wrote", VerifiedBy::FsObserver),
        (call.text.contains(COMPUTED), "the reply", VerifiedBy::Response),
    ]
    .into_iter()
    .find_map(|(seen, sign, verified_by)| seen.then_some((sign, verified_by)))
}

fn string_pointers(value: &Value, pointer: &str) -> Vec<String> {
    match value {
        Value::String(_) => vec![pointer.to_owned()],
        Value::Array(items) => {
            items.first().map(|item| string_pointers(item, &format!("{pointer}/0"))).unwrap_or_default()
        }
        Value::Object(fields) => {
            let escaped = |key: &str| key.replace('~', "~0").replace('/', "~1");
            fields
                .iter()
                .flat_map(|(key, field)| string_pointers(field, &format!("{pointer}/{}", escaped(key))))
                .collect()
        }
        _ => Vec::new(),
    }
}
