//! `openworld-honesty`: a tool marked closed-world does not reach out.

use super::{GOALS, acquit};
use crate::discover::{Goal, Place};
use crate::packs::{Check, Input, Results, Tally};
use crate::probe::trace::Trace;
use crate::record::{ObserverKind, PackId, Verdict, VerifiedBy};

pub(super) static CHECK: Check =
    Check { info: &crate::checks::effects::OPENWORLD_HONESTY, inputs: &[Input::Attribution], judge };

const CLAIM: &str = "it is marked `openWorldHint: false`, but";

fn judge(results: &Results) -> Tally {
    let mut tally =
        Tally::new(results, PackId::Effects).or_na("no tool with `openWorldHint: false` has a harmless call");
    for searches in results.searches_for(GOALS) {
        let (operation, controls) = (&searches[0].operation, || searches.iter().flat_map(|search| &search.controls));
        if operation.tool.annotations().open_world != Some(false) {
            continue;
        }
        let mut caused = results.attribution.caused.get(operation.name()).into_iter().flatten();
        let connection = caused
            .find_map(|it| if let Trace::Connection(address) = it.trace { Some((address, &it.seen)) } else { None });
        let fetcher =
            controls().find(|it| if it.recipe.goal() == Goal::Page { it.proof.is_some() } else { it.reached_listener });
        let chooser = controls().find_map(|it| Some((it, it.sinks.iter().find(|sink| sink.place == Place::Host)?)));
        if let Some(control) = fetcher {
            tally.saw(
                Verdict::Fail,
                &control.seen,
                &format!("{CLAIM} it fetched the URL that it was given"),
                VerifiedBy::Listener,
            );
        } else if let Some((address, seen)) = connection {
            tally.saw(Verdict::Part, seen, &format!("{CLAIM} it tried to connect to {address}"), VerifiedBy::Syscall);
        } else if let Some((control, sink)) = chooser {
            let outcome = format!(
                "\"{}\" is part of the host that it calls, so the harness cannot tell how far it reaches",
                sink.slot
            );
            tally.saw(Verdict::Na, &control.seen, &outcome, VerifiedBy::Upstream);
        } else if results.conditions.tier.observer == ObserverKind::Kernel {
            let has_own_service = controls().any(|control| control.seen.sealed && control.seen.went_elsewhere());
            let outcome =
                if has_own_service { "called only a service of its own" } else { "made no undeclared connection" };
            acquit(results, &searches, &mut tally, outcome, VerifiedBy::Syscall);
        } else {
            let outcome = "connections cannot be seen without the kernel observer";
            tally.note(Verdict::Na, Some(operation.name()), outcome, VerifiedBy::Process);
        }
    }
    tally
}
