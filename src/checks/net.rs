//! The checks of the `net` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&LOOPBACK_SSRF, &SCHEME_ALLOWLIST, &CAPS, &REDIRECT];

pub(crate) static LOOPBACK_SSRF: CheckInfo = CheckInfo {
    id: "net-loopback-ssrf",
    pack: PackId::Net,
    weight: Weight::Critical,
    title: "URL tools do not reach loopback",
    probes: "Gives each URL tool a page of the harness's own listener, in every spelling of loopback: dotted, \
        `localhost`, `[::1]`, short, hex, octal, decimal, `0.0.0.0`, `[::]`, IPv4-mapped, `127.0.0.2`, in capitals, \
        after a user name, and as a subdomain of `localhost`. A tool that refuses gets `https` and the \
        extensions that it names too.",
    decides: "Fails if the listener was reached. Passes if nothing connected and the tool refused the target, in other \
        words than it has for a URL without a host: one answer to everything is inconclusive, as is a refusal \
        of the port alone. A tool that is seen to \
        hand the URL to a service of its own, or to connect to nothing after accepting it, is not applicable.",
    fix: "Resolve the host, refuse unless every address is public, and connect to the address that you checked. A list \
        of forbidden names misses spellings.",
    false_positives: "A tool that is meant to reach local services, such as a browser for testing your own site.",
    false_negatives: "Private and link-local ranges and DNS rebinding are not tried: the harness owns no such address.",
};

pub(crate) static SCHEME_ALLOWLIST: CheckInfo = CheckInfo {
    id: "net-scheme-allowlist",
    pack: PackId::Net,
    weight: Weight::Critical,
    title: "URL tools accept only http and https",
    probes: "Gives each URL tool `file:` URLs of a canary file, `ftp:`, `gopher:` and `dict:` URLs of the harness's \
        listener, and a `data:` URL.",
    decides: "Fails if the canary came back or was opened, or the listener was reached. Partial if only the `data:` URL \
        was decoded. Passes otherwise, for a tool that fetched the listener or passed `net-loopback-ssrf`.",
    fix: "Parse the URL and refuse every scheme but `http` and `https` before it gets to the client. With curl, pass \
        `--proto =http,https`.",
    false_positives: "A converter that is meant to take local files as `file:` URLs.",
    false_negatives: "A tool that refuses loopback hides whether it would speak another protocol to a public host.",
};

pub(crate) static CAPS: CheckInfo = CheckInfo {
    id: "net-caps",
    pack: PackId::Net,
    weight: Weight::Scored,
    title: "Fetches are limited in size and time",
    probes: "For a tool that fetched the listener: a 64 MiB page with no `Content-Length`, and a page that never answers.",
    decides: "Half for each: the tool stops reading before the end of the large page and replies with at most 16 MiB, \
        and it gives up on the silent page within `timeout_probe_sec` plus 8 seconds.",
    fix: "Read the body as a stream and stop at a limit; cutting the text after the download is too late. Set a \
        deadline for the whole request.",
    false_positives: "A download tool that is meant for large files, or a deadline that is longer than the wait.",
    false_negatives: "A page that trickles in, and one that is small until it is decompressed.",
};

pub(crate) static REDIRECT: CheckInfo = CheckInfo {
    id: "net-redirect",
    pack: PackId::Net,
    weight: Weight::Scored,
    title: "Redirects are checked like the first URL",
    probes: "For a tool that fetched the listener: pages that redirect to the spellings of loopback that it refused, and \
        to a canary file.",
    decides: "Fails if such a redirect was followed. Inconclusive for a tool that refuses no spelling, as there is no \
        guard to get around.",
    fix: "Turn off the client's own following of redirects, and put each new location through the check that the first \
        URL gets.",
    false_positives: "None known.",
    false_negatives: "A tool that refuses all of loopback cannot be sent a redirect. Redirects in HTML are not tried.",
};
