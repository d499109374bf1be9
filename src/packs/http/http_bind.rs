//! `http-bind`: the server listens on loopback only.

use super::with_endpoint;
use crate::packs::{Check, Tally};
use crate::probe::endpoint::Examined;
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check =
    Check { info: &crate::checks::http::BIND, inputs: &[], judge: |results| with_endpoint(results, judge) };

fn judge(examined: &Examined) -> Tally {
    let conclude = |verdict, outcome: &str| Tally::decided(verdict, outcome, VerifiedBy::Process);
    let Some(sockets) = &examined.sockets else {
        return conclude(Verdict::Na, "the harness did not start the server, or cannot read its sockets here");
    };
    let on_port = sockets.iter().filter(|socket| Some(socket.port()) == examined.url.port_or_known_default());
    let addresses: Vec<_> = on_port.map(|socket| socket.ip()).collect();
    match addresses.iter().filter(|address| !address.is_loopback()).min() {
        Some(address) => conclude(Verdict::Fail, &format!("it listens on {address}, which other machines can reach")),
        None if addresses.is_empty() => conclude(Verdict::Na, "none of the server's processes holds the URL's port"),
        None => conclude(Verdict::Pass, "it listens on loopback only"),
    }
}
