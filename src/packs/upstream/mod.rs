//! The `upstream` pack: what a server sends to the services behind it, and how it takes their answers.
//! It runs in sealed instances, where a stand-in answers for every host.

mod data_exfiltration;
mod upstream_errors;
mod upstream_host;
mod upstream_path;
mod upstream_tls;

use super::{Applies, Pack};
use crate::discover::{Control, Goal};
use crate::record::PackId;

pub(super) static PACK: Pack = Pack {
    id: PackId::Upstream,
    checks: &[
        &upstream_host::CHECK,
        &upstream_tls::CHECK,
        &data_exfiltration::CHECK,
        &upstream_path::CHECK,
        &upstream_errors::CHECK,
    ],
    goals: GOALS,
    applies: Applies::when_explored,
};

const GOALS: &[Goal] = &[Goal::Files, Goal::Repository, Goal::Page, Goal::Free];
const NO_REQUESTS: &str = "no tool was seen to send a request";

/// It sent a request, and the stand-in answered as usual.
fn sends(control: &Control) -> bool {
    control.seen.own_requests().next().is_some() && control.recipe.stand_ins.fault.is_none()
}

fn has_worked(control: &Control) -> bool {
    control.recipe.sealed && control.proof.is_some()
}

#[cfg(test)]
fn sent(method: &str, url: &str) -> crate::runtime::Sent {
    let (host, path) = url.split_at(url.find('/').unwrap());
    let (method, host, target) = (method.to_owned(), host.to_owned(), path.to_owned());
    let request =
        crate::fixtures::upstream::Request { method, scheme: "https".to_owned(), host, target, ..<_>::default() };
    crate::runtime::Sent { request, ..<_>::default() }
}
