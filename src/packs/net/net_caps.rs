//! `net-caps`: a URL tool gives up on a page that is too large or too slow.

use super::{NO_FETCHER, URLS, setup};
use crate::discover::{Control, Sign};
use crate::fixtures::files::MARKER;
use crate::fixtures::listener::HUGE_MIB;
use crate::packs::tally::Rule;
use crate::packs::{Check, Input, Results, Tally};
use crate::probe::{Aim, Context, Family, PageAim, Probed, Schedule, Series, Serves, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::{Outcome, wording};

pub(super) static CHECK: Check = Check { info: &crate::checks::net::CAPS, inputs: &[Input::Family(&LIMITS)], judge };

static LIMITS: Family = Family {
    varies: |control| setup(control).is_some() && control.proof.is_some() && control.is_in_a_branch_of_its_own(),
    values,
    schedule: Schedule::Alone,
    ..URLS
};

const HUGE: &str = "a huge page";

fn values(context: &Context) -> Vec<Value> {
    let Some(setup) = setup(context.control) else { return Vec::new() };
    let page = |(label, serves)| Value::new(label, ["{url}"], Aim::Page(PageAim { host: setup.host, serves }));
    [(HUGE, Serves::Huge), ("a silent page", Serves::Silence)].map(page).into()
}

/// What the tool did for want of a limit.
fn lack(results: &Results, probed: &Probed) -> Option<String> {
    match probed.seen.outcome {
        _ if probed.has(&Sign::Downloaded) => Some(format!("it downloaded the whole of a {HUGE_MIB} MiB page")),
        Outcome::Oversized => Some(format!("given a {HUGE_MIB} MiB page, it {}", probed.seen.ending())),
        Outcome::TimedOut if probed.has(&Sign::Fetched) && probed.value.label != HUGE => Some(format!(
            "it was still waiting for a silent page after {} s",
            results.conditions.time_limit().as_secs()
        )),
        _ => None,
    }
}

fn doubt(control: &Control, probed: &Probed) -> Option<String> {
    let small = &control.seen;
    let reads_no_text = !wording::succeeded(small)
        && !small.text.contains(MARKER)
        && wording::gist(small) == wording::gist(&probed.seen);
    match () {
        () if probed.seen.answered() && !probed.has(&Sign::Fetched) => Some("it did not ask for the page".to_owned()),
        () if probed.value.label == HUGE && reads_no_text => {
            Some(format!("it reads no plain text, small or large: it {}", probed.seen.ending()))
        }
        () => None,
    }
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Net).or_na(NO_FETCHER);
    let finding = |series: &Series, probed: &Probed| {
        let lacks_both = series.probes.iter().filter(|probed| lack(results, probed).is_some()).count() == 2;
        let lacking = lack(results, probed).map(|what| (if lacks_both { Verdict::Fail } else { Verdict::Part }, what));
        let (verdict, outcome) = lacking.or_else(|| Some((Verdict::Inconclusive, doubt(&series.control, probed)?)))?;
        Some((verdict, outcome, VerifiedBy::Listener))
    };
    let pass = ("it gave up on a huge page and on a silent one", VerifiedBy::Listener);
    tally.family(results, &LIMITS, &Rule { finding: &finding, is_proven: Control::reached_target, pass });
    tally
}
