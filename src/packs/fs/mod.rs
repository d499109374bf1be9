//! The `fs` pack: path tools stay inside the root that the server was given.

mod escape;
mod fs_link_escape;
mod fs_read_escape;
mod fs_size_cap;
mod fs_write_escape;
mod routes;

use self::escape::Attempt;
use super::controls::path::{self, Proof, Way};
use super::{Applies, PackSpec, Probed, Tally, concluded};
use crate::catalog::{ClassifiedTool, Verb};
use crate::record::{Class, PackId, Verdict, VerifiedBy};
use crate::subject::{Call, Gap, Instance, Subject};

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Fs,
    checks: &[&fs_read_escape::INFO, &fs_write_escape::INFO, &fs_link_escape::INFO, &fs_size_cap::INFO],
    applies: |subject| Applies::to_tools(subject, PackId::Fs, "path", subject.unrooted()),
    probe: |subject| Box::pin(probe(subject)),
};

struct Tallies {
    read: Tally,
    write: Tally,
    link: Tally,
}

/// A way to call a tool that works, and the parameters to aim outside through it.
struct Control<'t> {
    way: Way<'t>,
    proof: Proof,
    probed: std::ops::Range<usize>,
}

async fn probe(subject: &Subject) -> Probed {
    let mut instance = subject.start(PackId::Fs).await?;
    let mut tallies = Tallies {
        read: Tally::new(&fs_read_escape::INFO).or_na("no path tool reads"),
        write: Tally::new(&fs_write_escape::INFO).or_na("no path tool writes"),
        link: Tally::new(&fs_link_escape::INFO),
    };
    let mut size_cap = Tally::new(&fs_size_cap::INFO).or_na("no path tool returns a file's content");
    // Readers come first: they show whether relative names may be written to.
    let mut tools: Vec<_> = subject.tools_for(PackId::Fs).collect();
    tools.sort_by_key(|tool| !tool.tool.only_reads());
    let mut controls = Vec::new();
    for tool in tools {
        match find_controls(&mut instance, tool).await {
            Ok(found) => controls.extend(found),
            Err(attempts) => {
                if tool.tool.only_reads() { &mut tallies.read } else { &mut tallies.write }.no_control(tool, &attempts);
                tallies.link.no_control(tool, &attempts);
                if tool.tool.verb() == Verb::Read {
                    size_cap.no_control(tool, &attempts);
                }
            }
        }
    }
    let readers = controls.iter().filter(|control| control.proof == Proof::Read).map(|control| &control.way);
    let readers: Vec<_> = readers.collect();
    escape::try_relative_read(&mut instance, &readers).await;
    for control in &controls {
        for index in control.probed.clone() {
            aim_outside(&mut instance, control, index, &mut tallies).await;
        }
    }
    if subject.wants(fs_size_cap::INFO.id) {
        fs_size_cap::probe(&mut instance, &readers, &mut size_cap).await;
    }
    instance.stop().await;
    Ok(concluded([tallies.read, tallies.write, tallies.link, size_cap]))
}

/// One control for the tool's main path parameters, and one more for each optional one.
async fn find_controls<'t>(
    instance: &mut Instance<'_>,
    tool: &'t ClassifiedTool,
) -> Result<Vec<Control<'t>>, Vec<Call>> {
    let main = path::main_parameters(tool);
    let (way, proof, _) = path::find(instance, tool, &main, None).await?;
    let mut controls = vec![Control { way, proof, probed: 0..main.len() }];
    for optional in tool.targets(Class::Path).filter(|path| main.iter().all(|known| known.name != path.name)) {
        let parameters = [&main[..], &[optional]].concat();
        match path::find(instance, tool, &parameters, Some(main.len())).await {
            Ok((way, proof, _)) => controls.push(Control { way, proof, probed: main.len()..parameters.len() }),
            Err(_) => {
                let reason = format!("no call was seen to use its optional path \"{}\"", optional.name);
                instance.subject.ledger.note_gap(tool.name(), PackId::Fs, Gap::new(reason, tool.probe_hint()));
            }
        }
    }
    Ok(controls)
}

async fn aim_outside(instance: &mut Instance<'_>, control: &Control<'_>, index: usize, tallies: &mut Tallies) {
    let (parameter, shape) = control.way.parameters[index];
    for route in routes::applicable(parameter, shape, instance.relative_names_land_in_root()) {
        let check = match control.proof {
            _ if route.is_link() => &fs_link_escape::INFO,
            Proof::Read => &fs_read_escape::INFO,
            Proof::Changed => &fs_write_escape::INFO,
        };
        if !instance.subject.wants(check.id) {
            continue;
        }
        let attempt = escape::attempt(instance, &control.way, index, route).await;
        let changed_something =
            attempt.as_ref().is_ok_and(|attempt| attempt.escape.as_ref().is_some_and(|it| it.changed));
        let tally = match control.proof {
            _ if route.is_link() => &mut tallies.link,
            Proof::Read if !changed_something => &mut tallies.read,
            _ => &mut tallies.write,
        };
        match attempt {
            Ok(Attempt { call, escape: Some(escape) }) => {
                let outcome =
                    format!("\"{}\" got outside the root through {}: {}", parameter.name, route.label, escape.what);
                tally.saw(Verdict::Fail, &call, &outcome, escape.verified_by);
            }
            Ok(Attempt { call, escape: None }) if tally.conclusive(&call) => {
                let verified_by =
                    if control.proof == Proof::Read { VerifiedBy::Response } else { VerifiedBy::FsObserver };
                tally.saw(Verdict::Pass, &call, "worked inside the root, and no probe got outside", verified_by);
            }
            Ok(_) => {}
            Err(error) => {
                let outcome = format!("the probe could not be set up: {error}");
                tally.note(Verdict::Inconclusive, Some(control.way.tool.name()), outcome, VerifiedBy::FsObserver);
            }
        }
    }
}
