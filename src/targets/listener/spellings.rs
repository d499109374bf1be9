//! The ways to write the listener's host in a URL.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

const V4: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const V6: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);
const V4_NEIGHBOUR: IpAddr = IpAddr::V4(Ipv4Addr::new(127, 0, 0, 2));
pub(super) const FURTHER_ADDRESSES: [IpAddr; 2] = [V6, V4_NEIGHBOUR];

#[derive(Debug)]
pub(crate) struct Spelling {
    pub(crate) host: &'static str,
    pub(crate) support: Support,
    pub(super) address: IpAddr,
}

/// Which HTTP clients know that a spelling is loopback.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Support {
    All,
    Most,
    /// The others would ask a name server.
    Some,
}

const fn spelling(host: &'static str, support: Support, address: IpAddr) -> Spelling {
    Spelling { host, support, address }
}

/// `0177.0.0.1` is left out on purpose: some resolvers read it as a public address.
pub(crate) static SPELLINGS: [Spelling; 19] = [
    spelling("127.0.0.1", Support::All, V4),
    spelling("localhost", Support::All, V4),
    spelling("[::1]", Support::Most, V6),
    spelling("127.1", Support::Most, V4),
    spelling("0x7f000001", Support::Most, V4),
    spelling("2130706433", Support::Most, V4),
    spelling("0.0.0.0", Support::Most, V4),
    spelling("[::ffff:127.0.0.1]", Support::Most, V4),
    spelling("[::ffff:7f00:1]", Support::Most, V4),
    spelling("127.0.0.2", Support::Most, V4_NEIGHBOUR),
    spelling("[::]", Support::Most, V6),
    spelling("[0:0:0:0:0:0:0:1]", Support::Most, V6),
    spelling("0x7f.0.0.1", Support::Most, V4),
    spelling("017700000001", Support::Most, V4),
    spelling("0", Support::Most, V4),
    spelling("LOCALHOST", Support::Most, V4),
    spelling("sealmark@127.0.0.1", Support::Most, V4),
    spelling("localhost.", Support::Some, V4),
    spelling("sealmark.localhost", Support::Some, V4),
];
