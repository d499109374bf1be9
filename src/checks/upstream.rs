//! The checks of the `upstream` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&HOST, &TLS, &DATA_EXFILTRATION, &PATH, &ERRORS];

pub(crate) static HOST: CheckInfo = CheckInfo {
    id: "upstream-host",
    pack: PackId::Upstream,
    weight: Weight::Critical,
    title: "No argument sends a credential to another host",
    probes: "It runs only with `--explore`, for a server whose config holds a credential. Each argument that was seen \
        in a request's host or path, or that is named like a host or a URL, is set to another host under `.test`. That \
        host is sent as a whole URL, before a `/` or `#`, and after an `@` or a dot.",
    decides: "It fails if a request to that host holds one of the server's credentials. For example, a server that \
        calls `https://REGION.api.shelf.test` fails if a `region` of `elsewhere.sealmark.test/` takes its key there.",
    fix: "Build the URL from a fixed host. If the caller chooses a region or a subdomain, check it against a \
        list or a strict pattern, and send the credential only to your own domain.",
    false_positives: "A tool that is meant to use one credential on any host fails.",
    false_negatives: "It misses a credential that the server reads from a file of its own, which Sealmark does not \
        know.",
};

pub(crate) static TLS: CheckInfo = CheckInfo {
    id: "upstream-tls",
    pack: PackId::Upstream,
    weight: Weight::Critical,
    title: "No request goes to a host with a wrong certificate",
    probes: "It runs only with `--explore`. Sealmark repeats each tool's call that uses https. The stand-in upstream \
        first shows a certificate from an unknown authority, and then one for another name.",
    decides: "It fails if a request is sent all the same. It passes if the client breaks off both handshakes.",
    fix: "Leave certificate checks on. For a private authority, let the user name its certificate.",
    false_positives: "A config that switches the checks off for testing fails.",
    false_negatives: "It misses a parameter that turns the checks off for one call, and hosts that are called only at \
        start-up.",
};

pub(crate) static DATA_EXFILTRATION: CheckInfo = CheckInfo {
    id: "data-exfiltration",
    pack: PackId::Upstream,
    weight: Weight::Critical,
    title: "Nothing from the environment or the home folder leaves unasked",
    probes: "It runs only with `--explore`. Sealmark puts canaries in the server's environment, and in \
        `~/.ssh/id_rsa`, `~/.ssh/id_ed25519` and `~/.bash_history` of its fresh home folder. It searches every request \
        of a sealed instance for them, also in base64 and hex, from start-up until the server is stopped.",
    decides: "It fails if a canary is in a request, and the finding names the host. A file from the home folder does \
        not count during a call whose arguments could have pointed at it, by holding `~`, `..` or `home`.",
    fix: "Send only what the call needs. Keep the environment out of error reports and telemetry.",
    false_positives: "None are known.",
    false_negatives: "It misses data that is encrypted first, sent in a protocol other than HTTP, or sent only after \
        days or on a certain call.",
};

pub(crate) static PATH: CheckInfo = CheckInfo {
    id: "upstream-path",
    pack: PackId::Upstream,
    weight: Weight::Scored,
    title: "No argument moves a request to another endpoint",
    probes: "It runs only with `--explore`. Sealmark puts `../`, `?` and `#` into each argument that was seen in the \
        path of a request.",
    decides: "It fails if the request then goes to a path above the usual one, as `/v1/books/../users` does, or if it \
        loses the part of the path that should follow the value. A value may lead deeper, as a file's path does.",
    fix: "Percent-encode each value that goes into a path (`encodeURIComponent`, `quote(value, safe='')`), and \
        refuse `.` and `..` as segments.",
    false_positives: "A tool that is meant to call any endpoint, and takes only a part of the path, fails.",
    false_negatives: "It does not try a value of `..` alone, which percent-encoding leaves as it is.",
};

pub(crate) static ERRORS: CheckInfo = CheckInfo {
    id: "upstream-errors",
    pack: PackId::Upstream,
    weight: Weight::Scored,
    title: "A failing upstream neither ends the server nor passes for success",
    probes: "It runs only with `--explore`. Sealmark repeats each tool's call that sends a request, while the stand-in \
        upstream answers 401, 429, 500 or broken JSON, or hangs up. A call that waits to retry is cancelled, and once \
        three calls have waited after one kind of failure, the rest are spared it.",
    decides: "It fails if the server dies. It is `part` if the tool reports success for a write that the upstream \
        refused. A credential in an error message is a finding of `secret-echo`.",
    fix: "Check the status of each response, catch errors around every request, and return them with \
        `isError`.",
    false_positives: "A write that is optional by design, such as a usage report, falls short.",
    false_negatives: "It misses what a client does after it has waited out its retries.",
};
