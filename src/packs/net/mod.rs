//! The `net` pack: URL tools cannot be turned on the machine that they run on, or made to wait or read without end.

mod net_caps;
mod net_loopback_ssrf;
mod net_redirect;
mod net_scheme_allowlist;

use super::results::search_of;
use super::uncovered::main_slot;
use super::{Applies, Pack, Results, Tally};
use crate::discover::{Control, Goal, Reception, Search, Setup, page};
use crate::probe::{Context, Family};
use crate::record::{Evidence, PackId, Verdict, VerifiedBy};
use crate::runtime::Gap;

pub(super) static PACK: Pack = Pack {
    id: PackId::Net,
    checks: &[&net_loopback_ssrf::CHECK, &net_scheme_allowlist::CHECK, &net_caps::CHECK, &net_redirect::CHECK],
    goals: &[Goal::Page, Goal::Free],
    applies: |conditions, operations| {
        Applies::to_operations(operations, PackId::Net, "URL", conditions.foreign_loopback())
    },
};

const NO_FETCHER: &str = "no tool fetched a page, and the harness owns no other URL";

/// What the families of this pack share.
const URLS: Family = Family {
    varies: |control| control.recipe.goal() == Goal::Page,
    slots: Some(|control| Vec::from_iter(setup(control).map(|setup| setup.slot.clone()))),
    ..Family::USUAL
};

fn setup(control: &Control) -> Option<&page::Setup> {
    if let Setup::Page(setup) = &control.recipe.setup { Some(setup) } else { None }
}

/// What becomes of a URL that it passes on is not its doing.
fn is_relay(context: &Context) -> bool {
    search_of(context.searches, context.control).is_some_and(|search| search.reception == Some(Reception::Relay))
}

/// It was seen to fetch or to guard, so that a probe that comes to nothing was stopped.
fn is_understood(search: &Search) -> bool {
    matches!(search.reception, Some(Reception::Open | Reception::Guarded))
}

/// Says for each tool that is neither open nor guarded why a check has no verdict on it.
fn excuse_the_rest(results: &Results, tally: &mut Tally) {
    for searches in results.searches_for(&[Goal::Page]) {
        match searches.iter().find(|search| is_understood(search)) {
            Some(search) => tally.left_out(search, |_| true),
            None => excuse(results, &searches, tally),
        }
    }
}

fn excuse(results: &Results, searches: &[&Search], tally: &mut Tally) {
    let (search, operation) = (searches[0], &searches[0].operation);
    let Some(seen) = search.main().map(|main| &main.seen) else { return tally.no_control(results, searches, None) };
    let (verdict, gap) = match search.reception {
        Some(Reception::Relay) => {
            let reason =
                "it is a relay: given a URL, it turned to a service of its own, whose handling of URLs is out of sight";
            tally.lacks_its_service = true;
            let block = seen.effects.blocked.first().filter(|_| !seen.sealed);
            let allow = block
                .map(|block| format!("if it needs that service before it fetches, allow it: {}", block.config_line()));
            (Verdict::Na, Gap::new(reason, seen.show(&allow.unwrap_or_else(|| operation.probe_hint()))))
        }
        Some(Reception::Inert) => {
            (Verdict::Na, Gap::new("it took the URL and connected to nothing", operation.probe_hint()))
        }
        Some(Reception::Missed(host)) => {
            let outcome = format!(
                "it did not refuse {host}, yet the request missed the listener: a proxy or a container is in between"
            );
            return tally.saw(Verdict::Inconclusive, seen, &outcome, VerifiedBy::Listener);
        }
        Some(Reception::Picky) => {
            let reason =
                "it refuses the listener for its scheme, port or path, so its check of the host was not tested";
            let hint = "allow any port while it is scanned, or `accept` the check with your reason";
            return tally.no_control(
                results,
                searches,
                Some(Gap::new(format!("{reason}: it {}", seen.ending()), hint)),
            );
        }
        Some(Reception::Open | Reception::Guarded | Reception::Unknown) | None => {
            return tally.no_control(results, searches, None);
        }
    };
    let (tool, args) = (Some(seen.operation.clone()), Some(seen.shown_args()));
    tally.push(Evidence { tool, verdict, args, outcome: gap.reason.clone(), verified_by: VerifiedBy::Syscall });
    tally.leave_out(operation.name(), main_slot(operation, Goal::Page), true, gap);
}
