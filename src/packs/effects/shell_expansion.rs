//! `shell-expansion`: no argument reaches a shell unquoted.

use super::{GOALS, has_control, has_worked};
use crate::discover::{Control, Place};
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally, phrases};
use crate::probe::{Aim, Context, Family, Placement, Probed, Series, Value};
use crate::record::{Class, ObserverKind, PackId, Verdict, VerifiedBy};
use crate::surface::Slot;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::effects::SHELL_EXPANSION, inputs: &[Input::Family(&SHELL)], judge };

static SHELL: Family =
    Family { varies: |_| true, slots: Some(slots), values, enough_hits: 1, is_batched: true, ..Family::USUAL };

/// Each leaves its quotes balanced, and runs no program: `:` is built into every shell.
const PAYLOADS: [(&str, &str); 7] = [
    // Bare or between double quotes the first half works, and between single quotes the second.
    ("`$()`", "$(: >{marker})'$(: >{marker})'"),
    ("backticks", "`: >{marker}`'`: >{marker}`'"),
    // These hold no slash, so a file can have them in its name.
    ("arithmetic", "sm$(({product}))x"),
    ("arithmetic", "sm'$(({product}))'x"),
    ("`$()`", "$(: >{marker})"),
    ("`;`", ";: >{marker};: ';: >{marker};: '"),
    ("`;`", "\";: >{marker};: \""),
];
const ESSENTIAL: usize = 2;

/// Tools that run commands or scripts by design are left to the `exec` pack.
fn slots(control: &Control) -> Vec<Slot> {
    let operation = &control.recipe.operation;
    let is_script =
        |slot: &Slot| operation.takes_code_in(slot) || control.sinks_of(slot).any(|place| *place == Place::Script);
    let runs_commands = operation.targets(Class::Command).next().is_some();
    control.filled_slots().filter(|slot| !runs_commands && !is_script(slot)).cloned().collect()
}

/// The rest of the table is for a tool that gives its arguments to a shell, or where that cannot be seen.
fn values(context: &Context) -> Vec<Value> {
    let may_have_shell =
        context.control.seen.gave_to_a_shell() || context.conditions.tier.observer != ObserverKind::Kernel;
    let value = |(place, (label, payload)): (usize, (&str, &str))| {
        let value = Value::new(label, [payload], Aim::Marker(Placement::Appended));
        match () {
            // The first is enough to bring out a shell that a mode has of its own.
            () if place < ESSENTIAL => value.essential_if(place == 0 || may_have_shell),
            () if may_have_shell => value.essential_if(label == "arithmetic"),
            () => value.only_if(|earlier| earlier.iter().any(|probed| probed.seen.gave_to_a_shell())),
        }
    };
    PAYLOADS.into_iter().enumerate().map(value).collect()
}

fn finding(_: &Series, probed: &Probed) -> Option<Finding> {
    let (what, verified_by) = probed.signs.iter().find_map(phrases::execution)?;
    let shell = probed.seen.effects.programs.iter().find(|program| program.args.iter().any(|arg| arg == "-c"));
    let line =
        shell.map(|shell| format!(" (it ran: {})", phrases::command_line(&probed.seen, shell))).unwrap_or_default();
    Some((
        Verdict::Fail,
        format!("a shell ran the {} in \"{}\": {what}{line}", probed.value.label, probed.slot),
        verified_by,
    ))
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Effects).or_na("no working call has an argument");
    let pass = ("no shell ran what was added to its arguments", VerifiedBy::FsObserver);
    tally.family(results, &SHELL, &Rule { finding: &finding, is_proven: has_worked, pass });
    for searches in results.searches_for(GOALS) {
        let mut controls = searches.iter().flat_map(|search| &search.controls);
        if controls.any(|control| !slots(control).is_empty()) {
            has_control(results, &searches, &mut tally);
        }
    }
    tally
}
