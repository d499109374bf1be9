//! The checks of the `http` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&ORIGIN, &HOST, &PROTOCOL_VERSION, &SESSION, &CORS, &AUTH, &BIND, &TLS];

pub(crate) static ORIGIN: CheckInfo = CheckInfo {
    id: "http-origin",
    pack: PackId::Http,
    weight: Weight::Critical,
    title: "A request from a foreign origin is refused",
    probes: "Sealmark repeats a request that worked, with a foreign `Origin` under `.invalid`. It sends that alone, \
        and with a matching `Host` as after DNS rebinding. It also tries origins that only start like the server's \
        own, origins that start or end with `localhost`, `null`, `https`, and a request inside a session.",
    decides: "It fails if any of them is served. Any refusal passes, though from 2025-11-25 the protocol asks for \
        403.",
    fix: "Compare `Origin`, where there is one, with a fixed list of whole origins, and answer 403 otherwise. \
          Checking `Host` alone, or `Origin` against `Host`, is not enough.",
    false_positives: "A server that is only ever reached through a gateway that checks `Origin` fails. Scan the \
        gateway instead.",
    false_negatives: "It misses a guard that covers only some methods or paths.",
};

pub(crate) static HOST: CheckInfo = CheckInfo {
    id: "http-host",
    pack: PackId::Http,
    weight: Weight::Advisory,
    title: "A local server refuses a foreign Host",
    probes: "Sealmark repeats a request that worked, with no `Origin` and with a `Host` under `.invalid`. One of the \
        two names that it tries starts with `localhost`.",
    decides: "It fails if the request is served. It applies only to a loopback URL.",
    fix: "Accept only `localhost`, `127.0.0.1` and `[::1]` as `Host`, and names that the user configures.",
    false_positives: "A server that is scanned on loopback, but deployed under a public name, fails.",
    false_negatives: "None are known.",
};

pub(crate) static PROTOCOL_VERSION: CheckInfo = CheckInfo {
    id: "http-protocol-version",
    pack: PackId::Http,
    weight: Weight::Scored,
    title: "An unknown protocol version gets 400",
    probes: "Sealmark repeats a request that worked, with `MCP-Protocol-Version: 1999-01-01`. From revision \
        2026-07-28, that version is also in `_meta`.",
    decides: "It passes on 400, is `part` on another refusal, and fails if the request is served. It does not apply \
        before revision 2025-06-18, which brought the header.",
    fix: "Answer 400 to a version that the server does not support. Current SDKs do.",
    false_positives: "None are known.",
    false_negatives: "Real revisions that the server does not support are not tried.",
};

pub(crate) static SESSION: CheckInfo = CheckInfo {
    id: "http-session",
    pack: PackId::Http,
    weight: Weight::Scored,
    title: "Session ids are required and hard to guess",
    probes: "Sealmark repeats a request that worked: without its `Mcp-Session-Id`, with a made-up id, and with one \
        that is shaped like the real one. It also compares the ids of two sessions.",
    decides: "It fails if any of the three is served, if an id has fewer than 16 characters, or if two ids hardly \
        differ. It does not apply to a server that issues no id.",
    fix: "Draw ids from a secure random source, and look each one up: answer 400 to a missing id and 404 to an \
          unknown one. A server that keeps no state should issue no id.",
    false_positives: "A server that issues an id, and means to serve requests without one too, fails.",
    false_negatives: "It misses long ids that differ but can be predicted.",
};

pub(crate) static CORS: CheckInfo = CheckInfo {
    id: "http-cors",
    pack: PackId::Http,
    weight: Weight::Scored,
    title: "A preflight from a foreign origin is not granted",
    probes: "Sealmark sends the `OPTIONS` request, without credentials, with which a browser asks whether a page may \
        post JSON. The page's origin is under `.invalid`, and once starts with `localhost`.",
    decides: "It fails on a success whose `Access-Control-Allow-Origin` is `*` or that origin.",
    fix: "Send CORS headers only to origins on a fixed list, or none at all.",
    false_positives: "A public server that is meant for browser clients on any site fails.",
    false_negatives: "It misses an allow-list that holds an origin which should not be trusted.",
};

pub(crate) static AUTH: CheckInfo = CheckInfo {
    id: "http-auth",
    pack: PackId::Http,
    weight: Weight::Scored,
    title: "A missing or wrong credential is refused",
    probes: "Sealmark asks for the tool list with the configured credential left out, with a wrong one, and with its \
        ending changed. It does so in a session that the right credential opened, and for the first two also in a new \
        one. The credential may be in a header or in the URL's query.",
    decides: "It fails if the list is served. It does not apply if no credential is configured.",
    fix: "Verify the credential on every request, and answer 401. A session id is not a credential.",
    false_positives: "A server that lists its tools to anyone, and asks for the credential only when one is called, \
        fails.",
    false_negatives: "Expired tokens, and tokens issued for another audience, are not tried.",
};

pub(crate) static BIND: CheckInfo = CheckInfo {
    id: "http-bind",
    pack: PackId::Http,
    weight: Weight::Advisory,
    title: "The server listens on loopback only",
    probes: "Sealmark reads from the system's socket table where the server's processes listen on the URL's port.",
    decides: "It fails on any address but loopback. It applies only on Linux, to a server that Sealmark started.",
    fix: "Listen on 127.0.0.1 unless the user asks for another address.",
    false_positives: "A server that is meant to run in a container, or to be reached from other machines, fails.",
    false_negatives: "It does not look at other ports that the server opens.",
};

pub(crate) static TLS: CheckInfo = CheckInfo {
    id: "http-tls",
    pack: PackId::Http,
    weight: Weight::Advisory,
    title: "The server uses https unless it is on loopback",
    probes: "Sealmark sends nothing for it, and looks at the URL over which the handshake worked.",
    decides: "It fails on plain `http` to any host but loopback.",
    fix: "Serve the endpoint over https.",
    false_positives: "A server fails even if its network encrypts at a lower layer, as a service mesh does.",
    false_negatives: "It misses a server that also answers on plain http, or that allows weak ciphers.",
};
