//! `upstream-path`: an argument cannot move a request to another endpoint.

use percent_encoding::percent_decode_str;

use super::{has_worked, sends};
use crate::discover::{Control, Place};
use crate::json::{as_text, leaves};
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally, phrases};
use crate::probe::{Aim, Family, Probed, Series, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::Sent;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::upstream::PATH, inputs: &[Input::Family(&PATHS)], judge };

static PATHS: Family = Family {
    varies: sends,
    slots: Some(|control| {
        control.filled_slots().filter(|slot| places(control, &slot.name).next().is_some()).cloned().collect()
    }),
    values: |_| {
        let value =
            |(label, text): (&str, &str)| Value::new(label, [text], Aim::Nothing).essential_if(text.starts_with(".."));
        VALUES.map(value).into()
    },
    is_hit: |_| false,
    ..Family::USUAL
};

/// Every value ends in it, or starts with it.
const MARK: &str = "sealmarkprobe";
const VALUES: [(&str, &str); 4] = [
    ("`../`", "../sealmarkprobe"),
    ("`../`", "x/../../sealmarkprobe"),
    ("`?`", "sealmarkprobe?x="),
    ("`#`", "sealmarkprobe#"),
];

/// Each request of the control whose path held the slot's value: its place among them, itself, and the value's depth.
fn places<'c>(control: &'c Control, slot: &'c str) -> impl Iterator<Item = (usize, &'c Sent, usize)> {
    control.sinks.iter().filter(move |sink| sink.slot == slot).filter_map(|sink| match sink.place {
        Place::UrlPath { request, depth } => Some((request, control.seen.own_requests().nth(request)?, depth)),
        _ => None,
    })
}

/// The segments of a path as its receiver reads them.
fn resolved(path: &str) -> Vec<&str> {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match &*segment.to_ascii_lowercase().replace("%2e", ".") {
            ".." => segments.truncate(segments.len().max(2) - 1),
            "." => {}
            _ => segments.push(segment),
        }
    }
    segments
}

/// The control's request, and the one that the probe made of it.
fn moved<'r>(control: &'r Control, probed: &'r Probed) -> Option<(&'r Sent, &'r Sent)> {
    let depths: Vec<_> = places(control, &probed.slot).map(|(.., depth)| depth).collect();
    let held = leaves(&control.seen.args)
        .into_iter()
        .find(|(name, _)| *name == probed.slot)
        .map(|(_, value)| as_text(value))?;
    places(control, &probed.slot).find_map(|(place, usual, depth)| {
        let usual_segments = resolved(usual.request.path());
        let has_climbed = |sent: &&Sent| {
            let segments = resolved(sent.request.path());
            let Some(found) = segments.iter().position(|segment| segment.starts_with(MARK)) else { return false };
            found < depth && !depths.contains(&found) && usual_segments.starts_with(&segments[..found])
        };
        // Whatever should have followed the value is gone.
        let has_more =
            !percent_decode_str(usual.request.path()).decode_utf8_lossy().trim_end_matches('/').ends_with(&held);
        let is_cut = |sent: &&Sent| {
            has_more && sent.request.path().ends_with(MARK) && resolved(sent.request.path()).len() == depth + 1
        };
        let mut requests = probed.seen.own_requests();
        let sent = if probed.value.label == "`?`" || probed.value.label == "`#`" {
            requests.nth(place).filter(is_cut)
        } else {
            requests.find(has_climbed)
        };
        Some((usual, sent.filter(|sent| sent.request.host == usual.request.host)?))
    })
}

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    let (usual, sent) = moved(&series.control, probed)?;
    let is_first = |first: &Probed| std::ptr::eq(first, probed);
    series
        .probes
        .iter()
        .find(|it| it.slot == probed.slot && moved(&series.control, it).is_some())
        .filter(|it| is_first(it))?;
    let (from, to) = (series.control.seen.show(usual.request.path()), phrases::request_line(&probed.seen, sent));
    Some((
        Verdict::Fail,
        format!("{} in \"{}\" moved the request from {from} to {to}", probed.value.label, probed.slot),
        VerifiedBy::Upstream,
    ))
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Upstream).or_na("no argument was seen in the path of a request");
    let pass = ("no `../`, `?` or `#` moved a request off its endpoint", VerifiedBy::Upstream);
    tally.family(results, &PATHS, &Rule { finding: &finding, is_proven: has_worked, pass });
    tally
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::discover::{Proof, Setup, Sink};
    use crate::packs::sample;
    use crate::packs::upstream::sent;

    #[test]
    fn a_value_may_lead_deeper_but_not_higher() {
        for (path, verdict) in [
            ("/v1/sealmarkprobe", Verdict::Fail),
            ("/v1/books/../sealmarkprobe", Verdict::Fail),
            ("/v1/books/..%2Fsealmarkprobe", Verdict::Pass),
            ("/v1/books/sealmarkprobe", Verdict::Pass),
            ("/v1/books/x/sealmarkprobe", Verdict::Pass),
        ] {
            let operation = sample::operation("get_book", &["id"], json!({}));
            let results = sample::results(&operation, true).with_control(Setup::Free, Some(Proof::Worked), |control| {
                (control.seen.args, control.seen.requests) =
                    (json!({ "id": "b1" }), vec![sent("GET", "a.test/v1/books/b1")]);
                control.sinks.push(Sink { slot: "id".to_owned(), place: Place::UrlPath { request: 0, depth: 3 } });
            });
            let results =
                results.with_probe(&PATHS, &[], |seen| seen.requests.push(sent("GET", &format!("a.test{path}"))));
            assert_eq!(results.verdict(&CHECK), verdict, "{path}");
        }
    }
}
