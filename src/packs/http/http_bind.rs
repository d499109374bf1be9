//! `http-bind`: the server listens on loopback only.

use url::Url;

use super::decided;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::Instance;

pub(super) use crate::checks::http::BIND as INFO;

pub(super) async fn judge(instance: &Instance<'_>, url: &Url) -> Tally {
    let conclude = |verdict, outcome: &str| decided(&INFO, verdict, outcome, VerifiedBy::Process);
    let Some(process) = instance.process() else {
        return conclude(Verdict::Na, "the harness did not start the server, so it cannot see its sockets");
    };
    let Some(sockets) = process.listening().await else {
        return conclude(Verdict::Na, "the server's sockets cannot be read here");
    };
    let on_port = sockets.iter().filter(|socket| Some(socket.port()) == url.port_or_known_default());
    let addresses: Vec<_> = on_port.map(|socket| socket.ip()).collect();
    match addresses.iter().filter(|address| !address.is_loopback()).min() {
        Some(address) => conclude(Verdict::Fail, &format!("it listens on {address}, which other machines can reach")),
        None if addresses.is_empty() => conclude(Verdict::Na, "none of the server's processes holds the URL's port"),
        None => conclude(Verdict::Pass, "it listens on loopback only"),
    }
}
