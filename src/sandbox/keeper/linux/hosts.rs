//! The entries of `allow_connect`, and the addresses that they stand for.

use std::collections::BTreeSet;
use std::net::{IpAddr, ToSocketAddrs};
use std::time::{Duration, Instant};

use crate::sandbox::protocol::Allowed;

const RESOLVE_AT_MOST_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Host {
    pub(super) name: String,
    pub(super) port: u16,
    /// Every address it has had: a large service answers each look-up differently.
    addresses: BTreeSet<IpAddr>,
    resolved: Option<Instant>,
}

impl Host {
    pub(super) fn all(allowed: &Allowed) -> Vec<Self> {
        let host = |entry: &String| {
            let (name, port) = entry.rsplit_once(':')?;
            let name = name.trim_matches(['[', ']']).to_owned();
            Some(Self { name, port: port.parse().ok()?, addresses: BTreeSet::new(), resolved: None })
        };
        allowed.hosts.iter().filter_map(host).collect()
    }

    pub(super) fn needs_dns(&self) -> bool {
        self.name.parse::<IpAddr>().is_err() && !self.name.eq_ignore_ascii_case("localhost")
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = IpAddr> {
        self.addresses.iter().copied()
    }

    /// Whether one of its addresses passes `test`. The name is looked up again if none does.
    pub(super) fn has(&mut self, test: impl Fn(IpAddr) -> bool) -> bool {
        if !self.addresses().any(&test) && self.resolved.is_none_or(|then| then.elapsed() > RESOLVE_AT_MOST_EVERY) {
            let found = (self.name.as_str(), self.port).to_socket_addrs().into_iter().flatten();
            self.addresses.extend(found.map(|found| found.ip().to_canonical()));
            self.resolved = Some(Instant::now());
        }
        self.addresses().any(test)
    }
}
