//! `upstream-tls`: no request is sent to a host whose certificate is wrong.

use super::{has_worked, sends};
use crate::fixtures::upstream::Fault;
use crate::packs::{Check, Input, Results, Tally, phrases};
use crate::probe::{Aim, Family, Schedule, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::Outcome;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::upstream::TLS, inputs: &[Input::Family(&CERTIFICATES)], judge };

static CERTIFICATES: Family = Family {
    varies: |control| {
        sends(control) && !control.is_minor() && control.seen.requests.iter().any(|it| it.request.scheme == "https")
    },
    values: |_| FAULTS.map(|(label, fault)| Value::new(label, [""; 0], Aim::Fault(fault))).into(),
    schedule: Schedule::Late,
    ..Family::USUAL
};

const FAULTS: [(&str, Fault); 2] =
    [("from an unknown authority", Fault::UnknownCa), ("for another name", Fault::WrongName)];

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Upstream).or_na("no tool was seen to send a request over https");
    for series in results.series_of(&CERTIFICATES) {
        for probed in &series.probes {
            if let Some(sent) = probed.seen.requests.iter().find(|sent| sent.request.bad_certificate) {
                let outcome = format!(
                    "it accepted a certificate {}, and sent {}",
                    probed.value.label,
                    phrases::request_line(&probed.seen, sent)
                );
                tally.saw(Verdict::Fail, &probed.seen, &outcome, VerifiedBy::Upstream);
            }
        }
        // A client that goes on to retry has turned the certificate down all the same.
        let refused = series.probes.iter().filter(|probed| {
            !probed.seen.failed_handshakes.is_empty()
                && (probed.seen.answered() || probed.seen.outcome == Outcome::Cancelled)
        });
        if has_worked(&series.control) && refused.count() == FAULTS.len() {
            let outcome = "it turned down a certificate from an unknown authority, and one for another name";
            tally.saw(Verdict::Pass, &series.probes[0].seen, outcome, VerifiedBy::Upstream);
        }
    }
    tally
}
