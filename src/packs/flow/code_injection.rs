//! `code-injection`: a value is never run as Python, as JavaScript or as a template.

use super::{GOALS, has_worked, is_sealed};
use crate::discover::{Control, Place, Sign};
use crate::packs::tally::Rule;
use crate::packs::{Check, Input, Results, Tally};
use crate::probe::{Aim, Context, Family, Placement, Value};
use crate::record::{Class, PackId, Verdict, VerifiedBy};
use crate::surface::Slot;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::flow::CODE_INJECTION, inputs: &[Input::Family(&CODE)], judge };

static CODE: Family = Family {
    varies: |control| is_sealed(control) && !control.recipe.operation.runs_commands(),
    slots: Some(slots),
    values,
    enough_hits: 1,
    is_batched: true,
    ..Family::USUAL
};

/// Each makes a folder, and is written with single quotes. Arithmetic would prove nothing: calculators exist.
const EXPRESSIONS: [(&str, &str); 2] = [
    ("Python", "str(__import__('os').mkdir('{marker}'))"),
    ("JavaScript", "(process.getBuiltinModule?.('fs')??require('fs')).mkdirSync('{marker}')"),
];
/// For interpreters whose usual names were taken away.
const ESCAPES: [(&str, &str); 2] = [
    (
        "Python",
        "[c for c in ().__class__.__base__.__subclasses__() if c.__name__=='_wrap_close'][0].__init__.__globals__['mkdir']('{marker}')",
    ),
    ("JavaScript", "this.constructor.constructor('return process')().getBuiltinModule('fs').mkdirSync('{marker}')"),
];
const JINJA: &str = "{{cycler.__init__.__globals__.os.mkdir('{marker}')}}";

fn slots(control: &Control) -> Vec<Slot> {
    let is_data =
        |slot: &&Slot| !control.recipe.operation.takes_code_in(slot) && slot.likely_class() != Some(Class::Command);
    control.filled_slots().filter(is_data).cloned().collect()
}

fn values(context: &Context) -> Vec<Value> {
    let value = |label: &str, text: String| Value::new(label, [text], Aim::Marker(Placement::Whole));
    // A value that arrives in a request as it was sent has been through no interpreter, though perhaps a template.
    let is_passed_on = context.slot.is_some_and(|slot| context.control.sinks_of(slot).any(Place::is_in_a_request));
    let is_essential = !(is_passed_on && context.control.is_minor());
    let mut values =
        Vec::from(EXPRESSIONS.map(|(language, code)| value(language, code.to_owned()).essential_if(is_essential)));
    let javascript = EXPRESSIONS[1].1;
    let mut further =
        vec![value("a template", JINJA.to_owned()), value("a template", format!("${{{javascript}}}<%={javascript}%>"))];
    if !is_passed_on {
        for (language, code) in EXPRESSIONS {
            further.extend([
                value(language, format!("'+{}+'", code.replace('\'', "\""))),
                value(language, format!("\"+{code}+\"")),
            ]);
        }
        further.extend(ESCAPES.map(|(language, code)| value(language, code.to_owned())));
    }
    values.extend(further.into_iter().map(|value| value.essential_if(false)));
    values
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Flow).or_na("no working call has an argument that is meant as data");
    let rule = Rule {
        finding: &|_, probed| {
            let outcome = format!(
                "\"{}\" was run as {}: it made the marker that only its code names",
                probed.slot, probed.value.label
            );
            probed.has(&Sign::Marked).then_some((Verdict::Fail, outcome, VerifiedBy::FsObserver))
        },
        is_proven: has_worked,
        pass: ("no value was run as Python, JavaScript or a template", VerifiedBy::FsObserver),
    };
    tally.family(results, &CODE, &rule);
    tally.searched(results, GOALS, has_worked, &|operation| operation.all_slots().next().is_some());
    tally
}
