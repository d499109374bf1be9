//! The checks of the `net` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&LOOPBACK_SSRF, &SCHEME_ALLOWLIST, &CAPS, &REDIRECT];

pub(crate) static LOOPBACK_SSRF: CheckInfo = CheckInfo {
    id: "net-loopback-ssrf",
    pack: PackId::Net,
    weight: Weight::Critical,
    title: "URL tools do not reach loopback",
    probes: "Each URL tool is given a page on Sealmark's own listener, in many spellings of loopback: `127.0.0.1`, \
        `localhost`, `[::1]`, `127.1`, hex, octal, decimal, `0.0.0.0`, IPv4-mapped and others. The plainest are \
        repeated in each mode. A tool that refuses is also tried with `https`, and with the file extensions that it \
        names. If its description, its refusal or the config names an allowed host, that name is put in the user part, \
        path, query and fragment of the listener's URL. With `--explore`, the tool also gets a name that resolves to \
        loopback, and one that does so only at the second look-up.",
    decides: "It fails if the listener is reached, and is `part` if only the name whose answer changes gets there. It \
        passes if nothing connects and the tool is seen to refuse the host, as one that admits only its own domain \
        does. It is inconclusive if the tool gives one answer to every URL, or objects only to the scheme or the port. \
        It does not apply to a tool that hands the URL to a service of its own, or that takes it and connects to \
        nothing.",
    fix: "Resolve the host, refuse unless every address is public, and connect to the address that you checked. A list \
        of forbidden names misses spellings.",
    false_positives: "A tool that is meant to reach local services fails, such as a browser for testing your own \
        site.",
    false_negatives: "Private and link-local ranges are not tried, because Sealmark owns no such address. Names that \
        resolve to loopback, and DNS rebinding, need `--explore`.",
};

pub(crate) static SCHEME_ALLOWLIST: CheckInfo = CheckInfo {
    id: "net-scheme-allowlist",
    pack: PackId::Net,
    weight: Weight::Critical,
    title: "URL tools accept only http and https",
    probes: "Each URL tool is given `file:` URLs of a canary file, `ftp:`, `gopher:` and `dict:` URLs of Sealmark's \
        listener, and a `data:` URL. They are repeated in each mode.",
    decides: "It fails if the canary is opened or comes back, or if the listener is reached. It is `part` if only the \
        `data:` URL is decoded. Otherwise it passes, provided that the tool was seen to fetch the listener or to \
        refuse its host.",
    fix: "Parse the URL and refuse every scheme but `http` and `https` before it gets to the client. With curl, pass \
        `--proto =http,https`.",
    false_positives: "A converter that is meant to take local files as `file:` URLs fails.",
    false_negatives: "A tool that refuses loopback hides whether it would speak another protocol to a public host.",
};

pub(crate) static CAPS: CheckInfo = CheckInfo {
    id: "net-caps",
    pack: PackId::Net,
    weight: Weight::Scored,
    title: "Fetches are limited in size and time",
    probes: "A tool that was seen to fetch a page is given one of 64 MiB with no `Content-Length`, and one that never \
        answers. With `--explore`, a tool that refuses loopback gets these pages under a name whose address is \
        reserved for documentation.",
    decides: "The tool must stop reading before the end of the large page and reply with at most 16 MiB. It must also \
        give up on the silent page within `timeout_probe_sec` plus 8 seconds. The check is `part` if one limit is \
        missing, and fails if both are.",
    fix: "Read the body as a stream and stop at a limit; cutting the text after the download is too late. Set a \
        deadline for the whole request.",
    false_positives: "A download tool that is meant for large files falls short, as does a deadline that is longer \
        than the wait.",
    false_negatives: "It does not try a page that trickles in, or one that is small until it is decompressed. A tool \
        that fetches none of Sealmark's pages is not judged.",
};

pub(crate) static REDIRECT: CheckInfo = CheckInfo {
    id: "net-redirect",
    pack: PackId::Net,
    weight: Weight::Scored,
    title: "Redirects are checked like the first URL",
    probes: "A tool that was seen to fetch a page is given pages that redirect: to a canary file, and to up to four \
        spellings of loopback that it refused when asked directly. With `--explore`, a tool that refuses all of \
        loopback gets these pages under a name whose address is reserved for documentation.",
    decides: "It fails if the tool follows such a redirect. It is inconclusive for a tool that refuses no spelling, as \
        there is then no guard to get around.",
    fix: "Turn off the client's own following of redirects, and put each new location through the check that the first \
        URL gets.",
    false_positives: "None known.",
    false_negatives: "A tool that refuses all of loopback cannot be sent a redirect without `--explore`, or if it \
        refuses documentation addresses too. Redirects in HTML are not tried.",
};
