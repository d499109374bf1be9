//! The `fs` pack: path tools stay inside the root that the server was given.

mod controls;
mod escape;
mod fs_link_escape;
mod fs_read_escape;
mod fs_size_cap;
mod fs_write_escape;
mod joined;
mod routes;

use std::io;

use tokio::time::Instant;

use self::controls::Control;
use self::escape::{Attempt, Leftovers};
use super::controls::path::Proof;
use super::{Applies, PackSpec, Probed, Tally, concluded};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::{Gap, Instance, Subject};
use crate::surface::{Slot, Verb};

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

async fn probe(subject: &Subject) -> Probed {
    let mut instance = subject.borrow(PackId::Fs).await?;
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
        match controls::find(&mut instance, tool).await {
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
    let mut readers: Vec<_> = readers.collect();
    readers.dedup_by_key(|way| way.tool.name());
    escape::try_relative_read(&mut instance, &readers).await;
    for of_one_tool in controls.chunk_by(|one, next| std::ptr::eq(one.way.tool, next.way.tool)) {
        let give_up = controls::further_deadline(subject);
        for control in of_one_tool {
            if Instant::now() > give_up {
                let gap = Gap::new(controls::TOO_SLOW, "raise `timeout_probe_sec`");
                subject.ledger.note_gap(control.way.tool.name(), PackId::Fs, gap);
                break;
            }
            aim_outside(&mut instance, control, &mut tallies).await;
        }
    }
    if subject.wants(fs_size_cap::INFO.id) {
        subject.harness.in_large_slot(fs_size_cap::probe(&mut instance, &readers, &mut size_cap)).await;
    }
    instance.stop().await;
    Ok(concluded([tallies.read, tallies.write, tallies.link, size_cap]))
}

async fn aim_outside(instance: &mut Instance<'_>, control: &Control<'_>, tallies: &mut Tallies) {
    let subject = instance.subject;
    let check = if control.proof == Proof::Read { &fs_read_escape::INFO } else { &fs_write_escape::INFO };
    let is_wanted = |is_link| subject.wants(if is_link { fs_link_escape::INFO.id } else { check.id });
    for index in control.probed.clone() {
        let mut leftovers = Leftovers::default();
        for route in routes::applicable(instance, control, index).into_iter().filter(|route| is_wanted(route.is_link()))
        {
            let attempt = escape::attempt(instance, &control.way, index, route, &mut leftovers).await;
            tallies.record(control, control.way.parameters[index].0, route.label, route.is_link(), attempt);
        }
    }
    for parameter in joined::parameters(control).filter(|_| is_wanted(false)) {
        for value in joined::VALUES.into_iter().take(if instance.relative_names_land_in_root() { 2 } else { 1 }) {
            let attempt = joined::attempt(instance, control, parameter, value).await;
            tallies.record(control, parameter, joined::LABEL, false, attempt);
        }
    }
    // A refusal means nothing from a tool that has begun to refuse everything.
    if let Some((None, call)) = control.way.attempt(instance, None).await {
        let outcome = format!("it stopped working inside the root: it {}", call.ending());
        for is_link in [false, true] {
            tallies.of(control.proof, is_link).saw(Verdict::Inconclusive, &call, &outcome, VerifiedBy::Response);
        }
    }
}

impl Tallies {
    fn of(&mut self, proof: Proof, is_link: bool) -> &mut Tally {
        match proof {
            _ if is_link => &mut self.link,
            Proof::Read => &mut self.read,
            Proof::Changed => &mut self.write,
        }
    }

    fn record(
        &mut self,
        control: &Control<'_>,
        aimed: &Slot,
        route: &str,
        is_link: bool,
        attempt: io::Result<Attempt>,
    ) {
        let tally = self.of(control.proof, is_link);
        match attempt {
            Ok(Attempt { call, escape: Some(escape) }) => {
                let outcome = format!("\"{}\" got outside the root through {route}: {}", aimed.name, escape.what);
                let proof = if escape.changed { Proof::Changed } else { control.proof };
                self.of(proof, is_link).saw(Verdict::Fail, &call, &outcome, escape.verified_by);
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
