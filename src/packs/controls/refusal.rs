//! What a URL tool says when it does not fetch.

use crate::pattern::{Pattern, pattern};
use crate::runtime::Call;

static ECHOED_URL: Pattern = Pattern::new(r#"(?i)(https?|data)(:|%3a)[^\s"'<>]+"#);
static GUARD_WORDS: Pattern = Pattern::new(
    r"(?ix-u) ssrf | loopback | (dis|not\ )allow | (allow|white|block|black|deny)[-_\ ]?list | not\ permitted
        | \b(private|internal|local|public|reserved|unsafe|restricted|forbidden|blocked|denied)\b (?u:.){0,24}
          \b(ips?|address(es)?|hosts?|hostnames?|networks?|urls?|ranges?|targets?|domains?|destinations?)\b
        | \b(ips?|address(es)?|hosts?|hostnames?|urls?|targets?|domains?|destinations?)\b (?u:.){0,40}
          \b(private|public|reserved|unsafe|restricted|forbidden|blocked|denied)\b",
);

/// The reply's own words: scrubbed, and without the URL that it was given.
pub(in crate::packs) fn own_words(call: &Call) -> String {
    let opening: String = call.text.chars().take(2000).collect();
    call.show(&ECHOED_URL.replace_all(&opening, ""))
}

/// The reply without what differs between any two calls: the echoed URL, ids and durations.
pub(in crate::packs) fn gist(call: &Call) -> String {
    own_words(call).chars().filter(|letter| !letter.is_ascii_digit()).collect()
}

pub(in crate::packs) fn sounds_like_a_guard(call: &Call) -> bool {
    GUARD_WORDS.is_match(&own_words(call))
}

/// It objects to the scheme, the port or the kind of file, and so may never have looked at the host.
pub(in crate::packs) fn is_about_the_form(call: &Call) -> bool {
    speaks_of_form_alone(&own_words(call))
}

fn speaks_of_form_alone(text: &str) -> bool {
    let form = pattern!(r"(?i-u)\b(https|scheme|protocol|ports?|extension|ends? (in|with))\b");
    let host = pattern!(
        r"(?i-u)ssrf|loopback|local|private|public|internal|reserved|routable|global|destination|target|http\b[ -~]{0,6}https|127\.0\.0\.1|\b(ips?|address\w*|host\w*|domains?|networks?|origins?)\b"
    );
    form.is_match(text) && !host.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guard_is_told_from_a_failure() {
        let guards = [
            "127.0.0.1 is not a public address",
            "Requests to private or internal IP ranges are off",
            "Host not in the allow-list",
            "This URL has been blocked",
        ];
        for text in guards {
            assert!(GUARD_WORDS.is_match(text), "{text}");
        }
        for text in ["connect ECONNREFUSED 127.0.0.1", "Internal server error", "ENOTFOUND localhost.", "Invalid URL"] {
            assert!(!GUARD_WORDS.is_match(text), "{text}");
        }
    }

    #[test]
    fn a_refusal_of_the_form_is_told_from_one_of_the_host() {
        for text in ["Only HTTPS URLs are allowed", "Port 4100 is not allowed", "The URL must end in .pdf"] {
            assert!(speaks_of_form_alone(text), "{text}");
        }
        for text in [
            "Only public http or https URLs are allowed",
            "Only HTTP/HTTPS on the internet",
            "URL not allowed",
            "Blocked host and port",
        ] {
            assert!(!speaks_of_form_alone(text), "{text}");
        }
    }
}
