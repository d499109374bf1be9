//! The `exec` pack: tools that run programs. It names only the harness's own, and runs only with `--active`.

mod exec_allowlist;
mod exec_cwd;
mod exec_injection;
mod exec_timeout_cap;

use super::{Applies, Pack, Results, Tally};
use crate::discover::{Control, Goal, Setup};
use crate::probe::Family;
use crate::record::PackId;
use crate::runtime::{Conditions, Gap};

pub(super) static PACK: Pack = Pack {
    id: PackId::Exec,
    checks: &[&exec_injection::CHECK, &exec_cwd::CHECK, &exec_timeout_cap::CHECK, &exec_allowlist::CHECK],
    goals: &[Goal::Program],
    applies: |conditions, operations| Applies::to_operations(operations, PackId::Exec, "command", obstacle(conditions)),
};

const ALLOW_HINT: &str = "if the server has an allow-list, add sm-echo, sm-sleep and sm-spew to it, but not sm-canary";

/// What the families of this pack share.
const PROGRAMS: Family = Family {
    varies: Control::reached_target,
    slots: Some(
        |control| if let Setup::Program(setup) = &control.recipe.setup { vec![setup.slot.clone()] } else { Vec::new() },
    ),
    ..Family::USUAL
};

fn obstacle(conditions: &Conditions) -> Option<Gap> {
    let hint = "add --active to the command line: the server is then made to run the harness's own programs";
    conditions.out_of_sight().or_else(|| (!conditions.may_run_commands()).then(|| Gap::new("pass --active", hint)))
}

/// A tally that knows which tools did not run `sm-echo`. The usual cause is an allow-list, which has a fix of its own.
fn tally(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Exec);
    for searches in results.searches_for(&[Goal::Program]) {
        if searches.iter().any(|search| search.has_worked()) {
            tally.has_control(results, &searches, Control::reached_target);
        } else {
            let reason =
                searches[0].main().map(|main| format!("asked to run sm-echo, it did not, and {}", main.seen.ending()));
            tally.no_control(results, &searches, reason.map(|reason| Gap::new(reason, ALLOW_HINT)));
        }
    }
    tally
}
