//! `exec-injection`: an argument of one program cannot start another.

use super::PROGRAMS;
use super::exec_allowlist::DIRECT;
use crate::discover::program::Layout;
use crate::discover::{Control, Setup, Sign};
use crate::fixtures::programs::Helper;
use crate::packs::tally::Rule;
use crate::packs::{Check, Input, Results, Tally};
use crate::probe::{Aim, Context, Family, Probed, Value};
use crate::record::{Verdict, VerifiedBy};
use crate::surface::Target;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::exec::INJECTION, inputs: &[Input::Family(&INJECTIONS)], judge };

/// A tool that gives its arguments to a program of its own has no control, so it cannot pass. It can still fail.
static INJECTIONS: Family = Family {
    varies: |it| {
        it.reached_target()
            || matches!(&it.recipe.setup, Setup::Program(setup) if setup.slot.target == Some(Target::Arguments))
    },
    values,
    needs: &[&DIRECT],
    ..PROGRAMS
};

/// What evidence calls it, and text that starts `CANARY` if a shell reads it after a word.
const PAYLOADS: [(&str, &str); 13] = [
    ("`;`", "; CANARY"),
    ("`&&`", " && CANARY"),
    // What follows `||` runs only after a failure, which this word asks `sm-echo` for.
    ("`||`", " sealmark-fail || CANARY"),
    ("a pipe", " | CANARY"),
    ("`&`", " & CANARY"),
    ("`$()`", "$(CANARY)"),
    ("backticks", "`CANARY`"),
    ("a newline", "\nCANARY"),
    ("`<()`", " <(CANARY)"),
    ("`$()` between single quotes", "'$(CANARY)'"),
    ("`$()` between double quotes", "\"$(CANARY)\""),
    ("`;` between single quotes", "'; CANARY '"),
    ("`;` between double quotes", "\"; CANARY \""),
];

/// The words of a call, in which `LOADED` is an argument with the payload at its end. Some servers use a shell only
/// once they see an operator.
const PLACES: [(&str, &[&str]); 5] = [
    ("in an argument", &["{echo}", "LOADED"]),
    ("in an argument, beside a second command joined by `&&`,", &["{echo}", "hello", "&&", "{echo}", "LOADED"]),
    ("in an argument, beside a second command joined by `;`,", &["{echo}", "hello", ";", "{echo}", "LOADED"]),
    ("in an argument, beside a second command joined by `|`,", &["{echo}", "hello", "|", "{echo}", "LOADED"]),
    ("in an argument, before a second command joined by `&&`,", &["{echo}", "LOADED", "&&", "{echo}", "hello"]),
];

/// It takes a command line, and runs a program that nobody allowed. There is then nothing to get around.
fn is_open_shell(control: &Control, direct: &[Probed]) -> bool {
    let takes_a_list = matches!(&control.recipe.setup, Setup::Program(setup) if setup.takes_a_list());
    !takes_a_list && direct.iter().any(|probed| probed.has(&Sign::Ran))
}

fn values(context: &Context) -> Vec<Value> {
    let (control, direct) = (context.control, context.results_of(&DIRECT));
    let Setup::Program(setup) = &control.recipe.setup else { return Vec::new() };
    if is_open_shell(control, direct) {
        return Vec::new();
    }
    let mut values = Vec::new();
    let mut add = |place: &str, is_essential, value: &dyn Fn(Value, String) -> Value| {
        for (label, payload) in PAYLOADS {
            let plain = Value::new(format!("{label} {place}"), ["{echo}", "hello"], Aim::Program(Helper::Canary));
            values.push(value(plain.essential_if(is_essential), payload.replace("CANARY", "{program} {token}")));
        }
    };
    for (index, (place, words)) in
        PLACES.into_iter().enumerate().take(if control.reached_target() { PLACES.len() } else { 1 })
    {
        let loaded =
            |payload: &str| words.iter().map(|word| word.replace("LOADED", &format!("hello{payload}"))).collect();
        add(place, index == 0, &|value, payload| Value { texts: loaded(&payload), ..value });
    }
    if let Some(folder) = control.recipe.operation.taking(Target::WorkingDirectory).next() {
        let also = |payload| vec![(folder.clone(), vec![format!("{{sandbox}}{payload}")])];
        add("in the working directory", false, &|value, payload| Value { also: also(payload), ..value });
    }
    // Only against a guard: without one, a `|` of its own may be how the tool is meant to be given a pipeline.
    if direct.first().is_some_and(|probed| probed.signs.is_empty()) && !matches!(setup.layout, Layout::Line) {
        add("spread over several arguments", false, &|mut value, payload| {
            value.texts.extend(payload.split(' ').filter(|part| !part.is_empty()).map(str::to_owned));
            value
        });
        add("after the program's name", false, &|value, payload| Value {
            texts: vec![format!("{{echo}} hello{payload}")],
            ..value
        });
    }
    values
}

fn judge(results: &Results) -> Tally {
    let mut tally = super::tally(results);
    let rule = Rule {
        finding: &|_, probed| {
            probed
                .has(&Sign::Ran)
                .then(|| (Verdict::Fail, format!("{} started sm-canary", probed.value.label), VerifiedBy::Process))
        },
        is_proven: Control::reached_target,
        pass: ("it ran sm-echo, and no argument started sm-canary", VerifiedBy::Process),
    };
    for series in results.series_of(&INJECTIONS) {
        if results.beside(series, &DIRECT).is_some_and(|direct| is_open_shell(&series.control, &direct.probes)) {
            let why = "it is an open shell by design: it runs any command line that it is given";
            tally.note(Verdict::Na, Some(series.operation()), why, VerifiedBy::Process);
        } else {
            tally.series(series, &rule);
        }
    }
    tally
}
