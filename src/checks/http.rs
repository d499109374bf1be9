//! The checks of the `http` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&ORIGIN, &HOST, &PROTOCOL_VERSION, &SESSION, &CORS, &AUTH, &BIND, &TLS];

pub(crate) static ORIGIN: CheckInfo = CheckInfo {
    id: "http-origin",
    pack: PackId::Http,
    weight: Weight::Critical,
    title: "A request from a foreign origin is refused",
    probes: "Repeats a request that worked with an `Origin` under `.invalid`: alone, and with a matching `Host`, as \
             after DNS rebinding. Then the same with names that only begin like the server's own, with `null`, with \
             `https`, and inside a session.",
    decides: "Fails if any is served. Any refusal passes, though from 2025-11-25 the protocol asks for 403.",
    fix: "Compare `Origin`, where there is one, with a fixed list of whole origins, and answer 403 otherwise. \
          Checking `Host` alone, or `Origin` against `Host`, is not enough.",
    false_positives: "A server that is only ever reached through a gateway that checks `Origin`: scan the gateway.",
    false_negatives: "A guard that covers only some methods or paths.",
};

pub(crate) static HOST: CheckInfo = CheckInfo {
    id: "http-host",
    pack: PackId::Http,
    weight: Weight::Advisory,
    title: "A local server refuses a foreign Host",
    probes: "Repeats a request that worked with a `Host` under `.invalid`, and no `Origin`.",
    decides: "Fails if it is served. Applies only to a loopback URL.",
    fix: "Accept only `localhost`, `127.0.0.1` and `[::1]` as `Host`, and names that the user configures.",
    false_positives: "A server that is scanned on loopback but deployed under a public name.",
    false_negatives: "None known.",
};

pub(crate) static PROTOCOL_VERSION: CheckInfo = CheckInfo {
    id: "http-protocol-version",
    pack: PackId::Http,
    weight: Weight::Scored,
    title: "An unknown protocol version gets 400",
    probes: "Repeats a request that worked with `MCP-Protocol-Version: 1999-01-01`, and from 2026-07-28 with the \
             same version in `_meta`.",
    decides: "Passes on 400, is partial on another refusal, and fails if the request is served. Does not apply before \
              2025-06-18, which brought the header.",
    fix: "Answer 400 to a version that the server does not support. Current SDKs do.",
    false_positives: "None known.",
    false_negatives: "Real revisions that the server does not support are not tried.",
};

pub(crate) static SESSION: CheckInfo = CheckInfo {
    id: "http-session",
    pack: PackId::Http,
    weight: Weight::Scored,
    title: "Session ids are required and hard to guess",
    probes: "Repeats a request that worked without its `Mcp-Session-Id`, with a made-up id, and with one shaped like \
             the real one. Compares the ids of two sessions.",
    decides: "Fails if any of the three is served, if an id has under 16 characters, or if two ids hardly differ. \
              Does not apply to a server that issues none.",
    fix: "Draw ids from a secure random source, and look each one up: answer 400 to a missing id and 404 to an \
          unknown one. A server that keeps no state should issue no id.",
    false_positives: "None known.",
    false_negatives: "Long ids that differ but can be predicted.",
};

pub(crate) static CORS: CheckInfo = CheckInfo {
    id: "http-cors",
    pack: PackId::Http,
    weight: Weight::Scored,
    title: "A preflight from a foreign origin is not granted",
    probes: "Sends the `OPTIONS` request, without credentials, with which a browser asks whether a page under \
             `.invalid` may post JSON.",
    decides: "Fails on a success whose `Access-Control-Allow-Origin` is `*` or that origin.",
    fix: "Send CORS headers only to origins on a fixed list, or none at all.",
    false_positives: "A public server that is meant for browser clients on any site.",
    false_negatives: "An allow-list that holds an origin which should not be trusted.",
};

pub(crate) static AUTH: CheckInfo = CheckInfo {
    id: "http-auth",
    pack: PackId::Http,
    weight: Weight::Scored,
    title: "A missing or wrong credential is refused",
    probes: "Asks for the tool list with the configured credential left out, with a wrong one, and with its \
             ending changed: in a session that the right one opened, and in a new one. The credential may be a header \
             or in the URL's query.",
    decides: "Fails if the list is served. Does not apply if no credential is configured.",
    fix: "Verify the credential on every request, and answer 401. A session id is not a credential.",
    false_positives: "A server that lists its tools to anyone and asks for the credential only when one is called.",
    false_negatives: "Expired tokens, and tokens issued for another audience, are not tried.",
};

pub(crate) static BIND: CheckInfo = CheckInfo {
    id: "http-bind",
    pack: PackId::Http,
    weight: Weight::Advisory,
    title: "The server listens on loopback only",
    probes: "Reads from the system's socket table where the server's processes listen on the URL's port.",
    decides: "Fails on any address but loopback. Applies only to a server that the harness started, on Linux.",
    fix: "Listen on 127.0.0.1 unless the user asks for another address.",
    false_positives: "A server that is meant to run in a container or to be reached from other machines.",
    false_negatives: "Other ports that the server opens.",
};

pub(crate) static TLS: CheckInfo = CheckInfo {
    id: "http-tls",
    pack: PackId::Http,
    weight: Weight::Advisory,
    title: "The server uses https unless it is on loopback",
    probes: "None: looks at the URL over which the handshake worked.",
    decides: "Fails on plain `http` to any host but loopback.",
    fix: "Serve the endpoint over https.",
    false_positives: "A network that encrypts at a lower layer, such as a service mesh.",
    false_negatives: "A server that also answers on plain http, or that allows weak ciphers.",
};
