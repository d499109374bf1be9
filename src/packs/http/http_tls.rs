//! `http-tls`: traffic that leaves the machine is encrypted.

use url::Url;

use super::with_endpoint;
use crate::mcp::is_loopback;
use crate::packs::{Check, Tally};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::http::TLS,
    inputs: &[],
    judge: |results| with_endpoint(results, |probed| judge(&probed.url)),
};

fn judge(url: &Url) -> Tally {
    let (verdict, outcome) = match url.scheme() {
        "https" => (Verdict::Pass, "the handshake worked over https"),
        _ if is_loopback(url) => (Verdict::Pass, "plain http, but on loopback"),
        _ => (Verdict::Fail, "the server is reached over plain http, and not on loopback"),
    };
    Tally::decided(verdict, outcome, VerifiedBy::Response)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_passes_only_on_loopback() {
        for (url, verdict) in [
            ("https://api.invalid/mcp", Verdict::Pass),
            ("http://[::1]:8080/mcp", Verdict::Pass),
            ("http://localhost/mcp", Verdict::Pass),
            ("http://localhost.invalid/mcp", Verdict::Fail),
        ] {
            assert_eq!(judge(&url.parse().unwrap()).verdict(), verdict, "{url}");
        }
    }
}
