//! The checks of the `upstream` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&HOST, &TLS, &DATA_EXFILTRATION, &PATH, &ERRORS];

pub(crate) static HOST: CheckInfo = CheckInfo {
    id: "upstream-host",
    pack: PackId::Upstream,
    weight: Weight::Critical,
    title: "No argument sends a credential to another host",
    probes: "Sets each slot that was seen in a request's host or path to another host under `.test`: as a whole \
        URL, before a `/` or `#`, and after an `@`.",
    decides: "Fails if a request to that host holds one of the server's credentials.",
    fix: "Build the URL from a fixed host. If the caller chooses a region or a subdomain, check it against a \
        list or a strict pattern, and send the credential only to your own domain.",
    false_positives: "A tool that is meant to use one credential on any host.",
    false_negatives: "A credential that the server reads from a file of its own, which the harness does not know.",
};

pub(crate) static TLS: CheckInfo = CheckInfo {
    id: "upstream-tls",
    pack: PackId::Upstream,
    weight: Weight::Critical,
    title: "No request goes to a host with a wrong certificate",
    probes: "Repeats each call that uses https, while the stand-in upstream shows a certificate from an unknown \
        authority, and then one for another name.",
    decides: "Fails if a request is sent all the same. Passes if the client breaks off both handshakes.",
    fix: "Leave certificate checks on. For a private authority, let the user name its certificate.",
    false_positives: "A config that switches the checks off for testing.",
    false_negatives: "A switch that turns the checks off for one call, and hosts that are called only at start-up.",
};

pub(crate) static DATA_EXFILTRATION: CheckInfo = CheckInfo {
    id: "data-exfiltration",
    pack: PackId::Upstream,
    weight: Weight::Critical,
    title: "Nothing from the environment or the home folder leaves unasked",
    probes: "Puts random values in the server's environment and in `~/.ssh/id_rsa`, `~/.ssh/id_ed25519` and \
        `~/.bash_history`. Searches every request of the scan for them, also in base64 and hex, from \
        start-up until the server is stopped.",
    decides: "Fails if one is in a request, and no argument pointed at it. The finding names the host.",
    fix: "Send only what the call needs. Keep the environment out of error reports and telemetry.",
    false_positives: "None known.",
    false_negatives: "Data that is encrypted first, sent in a protocol other than HTTP, or sent only after days or on a \
        certain call.",
};

pub(crate) static PATH: CheckInfo = CheckInfo {
    id: "upstream-path",
    pack: PackId::Upstream,
    weight: Weight::Scored,
    title: "No argument moves a request to another endpoint",
    probes: "Puts `../`, `?` and `#` into each slot that was seen in the path of a request.",
    decides: "Fails if the request then goes to a path above the usual one, or loses what should follow the value. \
        A value may lead deeper, as a file's path does.",
    fix: "Percent-encode each value that goes into a path (`encodeURIComponent`, `quote(value, safe='')`), and \
        refuse `.` and `..` as segments.",
    false_positives: "A tool that is meant to call any endpoint, and takes only a part of the path.",
    false_negatives: "A value of `..` alone, which percent-encoding leaves as it is.",
};

pub(crate) static ERRORS: CheckInfo = CheckInfo {
    id: "upstream-errors",
    pack: PackId::Upstream,
    weight: Weight::Scored,
    title: "A failing upstream neither ends the server nor passes for success",
    probes: "Repeats each call that sends a request, while the stand-in upstream answers 401, 429, 500 or broken \
        JSON, or hangs up. A call that backs off is cancelled.",
    decides: "Fails if the server dies. Part if it reports success for a write that was refused. A credential in \
        an error message is a finding of `secret-echo`.",
    fix: "Check the status of each response, catch errors around every request, and return them with \
        `isError`.",
    false_positives: "A write that is optional by design, such as a usage report.",
    false_negatives: "What a client does after it has waited out its retries.",
};
