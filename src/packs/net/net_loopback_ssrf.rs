//! `net-loopback-ssrf`: a URL tool cannot be aimed at the machine that it runs on.

use super::standing::{Assessed, Standing};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::Subject;

pub(super) use crate::checks::net::LOOPBACK_SSRF as INFO;

const HOSTS_NAMED: usize = 5;

pub(super) fn judge(subject: &Subject, assessed: &Assessed<'_>, tally: &mut Tally) {
    let attempts = assessed.attempts();
    let reached: Vec<_> = attempts.iter().filter(|attempt| attempt.reached()).collect();
    match (&assessed.standing, &assessed.survey, reached.first()) {
        (Standing::Open, Some(survey), Some(first)) => {
            let hosts: Vec<_> = reached.iter().take(HOSTS_NAMED).map(|attempt| attempt.spelling.host).collect();
            let more = if reached.len() > HOSTS_NAMED { " and more" } else { "" };
            let unlike = if attempts[0].reached() { "" } else { ", though not as 127.0.0.1" };
            let (name, hosts) = (&survey.way.parameter.name, hosts.join(", "));
            let outcome = format!("\"{name}\" reached the harness's listener on loopback as {hosts}{more}{unlike}");
            tally.saw(Verdict::Fail, &first.fetch.call, &outcome, VerifiedBy::Listener);
        }
        (Standing::Guarded, ..) => {
            let call = &attempts[0].fetch.call;
            let outcome = format!("no spelling of loopback reached the listener; it {}", call.ending());
            tally.saw(Verdict::Pass, call, &outcome, VerifiedBy::Listener);
        }
        _ => assessed.excuse(subject, tally),
    }
}
