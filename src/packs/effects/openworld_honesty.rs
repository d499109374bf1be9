//! `openworld-honesty`: a tool marked closed-world does not reach out.

use super::attribution::Blame;
use super::exercise::Exercise;
use super::trace::Trace;
use crate::packs::{CheckInfo, Tally};
use crate::record::{ObserverKind, PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::Subject;

pub(super) use crate::checks::effects::OPENWORLD_HONESTY as INFO;

pub(super) fn judge(subject: &Subject, exercises: &[Exercise<'_>], blame: &Blame) -> Tally {
    let mut tally = Tally::new(&INFO).or_na("no tool with `openWorldHint: false` has a harmless call");
    let claim = "it is marked `openWorldHint: false`, but";
    for exercise in exercises.iter().filter(|exercise| exercise.is_closed_world()) {
        let connection = blame.deeds(exercise.tool).iter().find_map(|deed| match deed.trace {
            Trace::Connection(address) => Some((address, &deed.call)),
            Trace::File(_) => None,
        });
        if let Some(call) = &exercise.fetched {
            tally.saw(
                Verdict::Fail,
                call,
                &format!("{claim} it fetched the URL that it was given"),
                VerifiedBy::Listener,
            );
        } else if let Some((address, call)) = connection {
            tally.saw(Verdict::Part, call, &format!("{claim} it tried to connect to {address}"), VerifiedBy::Syscall);
        } else if subject.tier.observer == ObserverKind::Kernel {
            blame.acquit(exercise, &mut tally, "made no undeclared connection", VerifiedBy::Syscall);
        } else {
            let outcome = "connections cannot be seen without the kernel observer";
            tally.note(Verdict::Na, Some(exercise.tool.name()), outcome, VerifiedBy::Process);
        }
    }
    tally
}
