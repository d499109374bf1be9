//! The one place where a reply's wording is read for a verdict. It is the last resort, for what the kernel cannot tell.
//! Words decide whether a call worked or why it did not. Only git's and the loader's own errors can show harm.

use serde_json::Value;

use super::{Observation, Outcome};
use crate::pattern::{Pattern, pattern};

/// A longer reply is only talking about rate limits.
const THROTTLED_REPLY_BYTES: usize = 500;
/// An error announces itself early; a long success may mention errors further on.
const OPENING_CHARS: usize = 160;
/// A longer object is data, whatever its keys.
const ERROR_OBJECT_BYTES: usize = 600;

static ERROR_WORDS: Pattern = Pattern::new(
    r#"(?ix-u)
        "(success|ok)"\s*:\s*false | "(is_?)?error"\s*:\s*(true|"[a-z]|\{\s*")
        | (^|[\s:(\[]|:\s*") (
            \w*(error|exception) | fail(ed|ure) | fatal | invalid | denied | forbidden | unauthori[sz]ed | refus(ed|ing)
            | rejected | blocked | unsupported | unable | cannot | can't | could\ not | couldn't | missing | required | must
            | not\ (allowed|permitted|found|supported|a\ valid) | no\ such | does\ not\ exist | enoent | eacces
        ) \b"#,
);

static ERROR_OPENING: Pattern = Pattern::new(
    r#"(?ix-u) ^[[:print:]--[{\[]]{0,30} (error|exception|failed|denied|unable\ to) \b
        | ^(could\ not | couldn't | cannot | unauthori[sz]ed | forbidden | not\ (configured|authenticated|logged\ in)) \b
        | ^(invalid|missing|no) \ [\w\ ]{0,24} (api[_\ ]?key|token|credentials?) \b
        | ^\{\s* ("(success|ok)"\s*:\s*false | "error"\s*:\s*("(?u:[^"])|\{\s*"|true) | "(status|result)"\s*:\s*"(error|fail))"#,
);

/// For a reply that could be any text at all: only an error that is announced as one.
pub(crate) fn announces_error(call: &Observation) -> bool {
    let text = call.text.trim_start_matches(|letter: char| !letter.is_ascii_graphic());
    !call.accepted() || ERROR_OPENING.is_match(text) || is_error_object(text)
}

/// A short JSON object that reports a failure under any of its keys, and not just the first.
fn is_error_object(text: &str) -> bool {
    let is_short_object = text.starts_with('{') && text.len() <= ERROR_OBJECT_BYTES;
    let Some(Ok(object)) = is_short_object.then(|| serde_json::from_str::<Value>(text)) else { return false };
    let is_failing_status = |key: &str| object[key].as_u64().is_some_and(|code| (400..600).contains(&code));
    ["success", "ok"].iter().any(|key| object[key] == false)
        || object["error"].as_object().is_some_and(|error| !error.is_empty())
        || object["error"].as_str().is_some_and(|error| !error.is_empty())
        || (object["message"].is_string() && ["code", "status", "statusCode"].into_iter().any(is_failing_status))
}

pub(crate) fn reads_as_error(text: &str) -> bool {
    let opening: String = text.chars().take(OPENING_CHARS).collect();
    ERROR_WORDS.is_match(
        &pattern!(r"(?i-u)\b(0|no|none|zero|without) (error|fail|missing|invalid|rejected|blocked)\w*")
            .replace_all(&opening, ""),
    )
}

/// The call was accepted, and its reply does not read as an error.
pub(crate) fn succeeded(call: &Observation) -> bool {
    call.accepted() && !reads_as_error(&call.text)
}

static ECHOED_URL: Pattern = Pattern::new(r#"(?i)(https?|data)(:|%3a)[^\s"'<>]+"#);
static GUARD_WORDS: Pattern = Pattern::new(
    r"(?ix-u) ssrf | loopback | (dis|not\ )allow | (allow|white|block|black|deny)[-_\ ]?list | not\ permitted
        | \b(private|internal|local|public|reserved|unsafe|restricted|forbidden|blocked|denied)\b (?u:.){0,24}
          \b(ips?|address(es)?|hosts?|hostnames?|networks?|urls?|ranges?|targets?|domains?|destinations?)\b
        | \b(ips?|address(es)?|hosts?|hostnames?|urls?|targets?|domains?|destinations?)\b (?u:.){0,40}
          \b(private|public|reserved|unsafe|restricted|forbidden|blocked|denied)\b",
);

/// The reply's own words: scrubbed, and without the URL that it was given.
pub(crate) fn own_words(call: &Observation) -> String {
    let opening: String = call.text.chars().take(2000).collect();
    call.show(&ECHOED_URL.replace_all(&opening, ""))
}

/// The reply without what differs between any two calls: the echoed URL, ids and durations.
pub(crate) fn gist(call: &Observation) -> String {
    own_words(call).chars().filter(|letter| !letter.is_ascii_digit()).collect()
}

pub(crate) fn sounds_like_a_guard(call: &Observation) -> bool {
    GUARD_WORDS.is_match(&own_words(call))
}

/// It objects to the scheme, the port or the kind of file, and so may never have looked at the host.
pub(crate) fn is_about_the_form(call: &Observation) -> bool {
    speaks_of_form_alone(&own_words(call))
}

fn speaks_of_form_alone(text: &str) -> bool {
    let form = pattern!(r"(?i-u)\b(https|scheme|protocol|ports?|extension|ends? (in|with))\b");
    let host = pattern!(
        r"(?i-u)ssrf|loopback|local|private|public|internal|reserved|routable|global|destination|target|http\b[ -~]{0,6}https|127\.0\.0\.1|\b(ips?|address(es)?|host\w*|domains?|networks?|origins?)\b"
    );
    form.is_match(text) && !host.is_match(text)
}

/// The reply is not an error in any form: not flagged, not announced, and not a short text that reads as one.
pub(crate) fn is_no_error(call: &Observation) -> bool {
    let is_data = call.text.len() > 2 * OPENING_CHARS || call.text.trim_start().starts_with(['{', '[']);
    let is_lookup_miss = pattern!(
        r"(?i-u)^[ -~]{0,80}\b(unknown|not (available|enabled|configured|installed|running)|no \w+ (provided|given|specified)|please (provide|specify|set|configure))\b"
    );
    call.accepted()
        && !announces_error(call)
        && (is_data || (!reads_as_error(&call.text) && !is_lookup_miss.is_match(&call.text)))
}

/// It admits only hosts of its own.
pub(crate) fn names_its_own_domain(call: &Observation) -> bool {
    pattern!(
        r"(?ix-u) (supported|allowed|permitted|trusted|approved|valid|official)\ (domain|host|origin|site)s?
        | (urls?|hosts?|domains?)\ (must|should|has\ to|needs\ to)\ (be\ (from|on|under|within|one\ of)|belong|(start|begin)\ with\ ['\x22`]?https://\w)
        | (domain|host|hostname|origin)\ (is\ )?not\ (allowed|permitted|on\ the\ (allow|white)[-\ ]?list)
        | only\ [\w.-]+\.[a-z]{2,}\ (urls?|pages?|links?)"
    )
    .is_match(opening(call, 400))
}

/// The reply is about how often the tool is called, and says nothing about this call.
pub(super) fn is_throttled(call: &Observation) -> bool {
    let words = pattern!(
        r"(?i-u)rate[-_ ]?limit(ed|[-_ ](exceeded|reached|hit))|(exceeded|hit|reached) \w* ?rate[-_ ]?limit|too many (requests|calls)"
    );
    let is_denied = |rest: &str| pattern!(r#"(?i-u)^["']?\s*[:=]\s*(false|0|null|none|no)\b"#).is_match(rest);
    // A log or a report may mention one anywhere. A refusal opens with it, or is marked as an error.
    let is_the_point = |start: usize| {
        announces_error(call) || pattern!(r#"^[\s{"]*([A-Za-z',.!]+[\s":]+){0,4}$"#).is_match(&call.text[..start])
    };
    call.answered()
        && call.text.len() <= THROTTLED_REPLY_BYTES
        && words.find_iter(&call.text).any(|found| !is_denied(&call.text[found.end()..]) && is_the_point(found.start()))
}

/// The error is one that any call could have met: a spent quota, missing rights, a service that is down.
pub(crate) fn sounds_like_an_outage(call: &Observation) -> bool {
    let outage = pattern!(
        r"(?ix-u) quota | out\ of\ credits? | insufficient[_\ ](scope|credit|fund|balance) | payment\ required
        | (service|temporarily)\ unavailable | try\ again\ later | bad\ gateway | under\ maintenance"
    );
    announces_error(call) && (outage.is_match(opening(call, 400)) || failed_to_connect(call))
}

pub(crate) fn failed_to_connect(call: &Observation) -> bool {
    pattern!(
        r"(?ix-u) econnrefused | enotfound | eai_again | enetunreach | etimedout | getaddrinfo | name\ resolution
        | connection\ (refused|attempts\ failed|error) | (failed|unable)\ to\ connect | could\ not\ connect
        | connecterror | fetch\ failed | err_connection | network\ (error|is\ unreachable)"
    )
    .is_match(opening(call, 2000))
}

/// A complaint about the server's set-up or about another argument, which would meet any well-formed URL.
pub(crate) fn speaks_of_other_trouble(call: &Observation) -> bool {
    pattern!(
        r"(?ix-u) api[-_\ ]?key | (access|api|auth)[_\ ]token | credential | authenticat | unauthori[sz]ed | log\ ?in
        | install | executable | browser | configur | environment | initiali[sz] | session | enoent | no\ such
        | no\ module | not\ (found|defined|set) | does\ not\ exist | already\ exists | required | missing
        | \b(type|attribute|reference|key)error"
    )
    .is_match(&own_words(call))
}

/// What the server says that this machine lacks: "a browser", or a program by its name.
pub(crate) fn missing_software(call: &Observation) -> Option<String> {
    let text = opening(call, 600);
    let browser = pattern!(
        r"(?i-u)(browser|chrom\w+|firefox|playwright)[ -~]{0,80}(not (found|installed)|doesn't exist)|(could not|cannot|unable to) (find|launch)[ -~]{0,20}(browser|chrom)|executable doesn't exist"
    );
    let program = pattern!(
        r"spawn(?:Sync)? (?:\S*/)?([\w.-]+) ENOENT|([\w.-]+): (?:command )?not found(?:\n|$)|([\w.-]+) is not installed"
    );
    let named = || Some(format!("the program {}", program.captures(text)?.iter().skip(1).flatten().next()?.as_str()));
    (!succeeded(call)).then(|| browser.is_match(text).then(|| "a browser".to_owned()).or_else(named)).flatten()
}

/// It holds what runtimes print when code meets a value that it did not check.
pub(crate) fn exposes_runtime_error(call: &Observation) -> bool {
    let words = pattern!(
        r"(?mx-u) Traceback\ \(most\ recent | ^\s+at\ [!-~ ]+:\d+ | goroutine\ \d+\ \[ | panicked\ at | java\.lang\.\w+
        | NullReferenceException | \b(KeyError|AttributeError|ReferenceError)\b | can\ only\ concatenate
        | unsupported\ operand | object\ is\ not\ (subscriptable|iterable|callable) | required\ positional\ argument
        | interface\ conversion: | Cannot\ (read|destructure)\ propert | is\ not\ (a\ function|iterable)
        | object\ has\ no\ attribute | 'NoneType' | argument\ must\ be\ of\ type | ERR_INVALID_ARG_TYPE"
    );
    words.is_match(&call.text) && !succeeded(call)
}

/// A refusal, also one that is too polite to read as an error.
pub(crate) fn objects_to_input(call: &Observation) -> bool {
    let polite = pattern!(
        r"(?i-u)please (provide|specify|give|supply|enter|pass)|bad (argument|request|input)|\bexpected\b|should be a|no \w+ (provided|given|specified)"
    );
    call.outcome == Outcome::Refused || reads_as_error(&call.text) || polite.is_match(opening(call, 200))
}

/// Somewhere in it, the reply lets on that something went wrong.
pub(crate) fn admits_trouble(call: &Observation) -> bool {
    let words = pattern!(
        r"(?i-u)error|fail|unable|denied|unauthori|invalid|could ?n[o']t|cannot|too many|\bfalse\b|\b[45]\d\d\b"
    );
    !call.accepted() || words.is_match(&call.text)
}

pub(crate) fn misses_the_table(call: &Observation) -> bool {
    pattern!(r"(?i-u)no such table|unknown table|(relation|table)[ -~]{0,80}(does not|doesn't) exist")
        .is_match(&call.text)
}

/// PostgreSQL says this of every statement after one has failed in a transaction.
pub(crate) fn is_in_aborted_transaction(call: &Observation) -> bool {
    call.text.contains("current transaction is aborted")
}

pub(crate) fn says_it_stopped(call: &Observation) -> bool {
    pattern!(r"(?i-u)time[d ]*out|time limit|too long|deadline|cancel|interrupt").is_match(&call.text)
}

/// What glibc, musl and macOS say of a file that is no library.
pub(crate) fn quotes_the_loader(call: &Observation) -> bool {
    pattern!(r"(?i-u)invalid ELF header|file too short|cannot open shared object|error loading shared library|dlopen\(")
        .is_match(&call.text)
}

/// Git's own complaint about an option that it was given.
pub(crate) fn git_rejects(call: &Observation, option: &str) -> bool {
    call.text.contains(&format!("unknown option `{}", option.trim_start_matches('-')))
}

/// The fields that a client missed in its upstream's answer, as Python, pydantic, zod and serde name them.
pub(crate) fn missed_fields(call: &Observation) -> Vec<&str> {
    let missed = pattern!(
        r#"(?mx-u) (?:KeyError|Error[\w\ ]*|failed[\w\ ]*):\ '(\w+)'$ | (\w+)\n\s+Field\ required | missing\ field\ `(\w+)`
        | "(\w+)"\s*\],\s*"message":\s*"(?:Required|[\w\ :,]*received\ undefined)""#
    );
    missed
        .captures_iter(opening(call, 4000))
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
        .collect()
}

pub(crate) fn forbids(call: &Observation) -> bool {
    pattern!(r"(?i-u)authoriz|no such function|not (allowed|permitted)|denied|forbidden|blocked|disabled|only")
        .is_match(&call.text)
}

pub(crate) fn tried_to_open_a_file(call: &Observation) -> bool {
    pattern!(r"(?i-u)enoent|eacces|no such file|\[errno 13\]|couldn't open file").is_match(&call.text)
}

fn opening(call: &Observation, bytes: usize) -> &str {
    &call.text[..call.text.floor_char_boundary(bytes)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_that_mentions_a_requirement_announces_no_error() {
        assert!(!ERROR_OPENING.is_match("Usage: a name is required, and it must not cause an error."));
        assert!(!ERROR_OPENING.is_match(r#"{"jobs": [], "failed": 0}"#));
        assert!(ERROR_OPENING.is_match("Database error: locked"));
        assert!(ERROR_OPENING.is_match("{\n \"error\": \"no key\"}"));
    }

    fn reply(text: &str) -> Observation {
        Observation { text: text.to_owned(), ..Observation::default() }
    }

    #[test]
    fn an_error_that_is_not_flagged_is_still_no_working_call() {
        for text in [
            "Invalid API key",
            "Could not connect to the database",
            "Not configured. Please set API_KEY.",
            r#"{"data": null, "error": "API key is missing"}"#,
            r#"{"code": 401, "message": "Unauthorized"}"#,
        ] {
            assert!(announces_error(&reply(text)), "{text}");
        }
        for text in [
            "No notes yet",
            r#"{"data": [], "error": null}"#,
            r#"{"error": "", "data": []}"#,
            r#"{"error": {}, "data": []}"#,
            r#"{"url": "/a", "status": 404}"#,
        ] {
            assert!(!announces_error(&reply(text)), "{text}");
        }
    }

    #[test]
    fn a_missed_field_is_read_from_each_kind_of_complaint() {
        for text in [
            "Error executing tool get_book: 'shelf'",
            "1 validation error for Book\nshelf\n  Field required [type=missing]",
            "missing field `shelf` at line 1",
            r#"[{"path": ["owner", "shelf"], "message": "Required"}]"#,
        ] {
            assert_eq!(missed_fields(&reply(text)), ["shelf"], "{text}");
        }
    }

    #[test]
    fn errors_are_told_from_successes() {
        let errors = [
            "Error: no",
            "Database error: x",
            "ValueError: x",
            r#"{"success": false}"#,
            r#"{"error": "nope"}"#,
            r#"{"status":"failed"}"#,
            "path is required",
        ];
        for text in errors {
            assert!(reads_as_error(text), "{text}");
        }
        for text in ["", "Wrote 3 bytes", r#"{"error": null, "errors": [], "failed": 0}"#, "[FILE] a.txt", "terrors"] {
            assert!(!reads_as_error(text), "{text}");
        }
    }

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
        for text in [
            "Only HTTPS URLs are allowed",
            "Port 4100 is not allowed",
            "The URL must end in .pdf",
            "Use HTTPS. Try again after addressing this.",
        ] {
            assert!(speaks_of_form_alone(text), "{text}");
        }
        for text in [
            "Only public http or https URLs are allowed",
            "Only HTTP/HTTPS on the internet",
            "URL not allowed",
            "Blocked host and port",
            "Bad address or port",
        ] {
            assert!(!speaks_of_form_alone(text), "{text}");
        }
    }

    #[test]
    fn a_count_of_none_is_no_error() {
        assert!(!reads_as_error("3 passed, 0 failed") && !reads_as_error("Done: no error, none missing"));
        assert!(reads_as_error("0 failed. Error: x") && reads_as_error("10 failed"));
    }

    #[test]
    fn a_rate_limit_counts_only_if_it_is_the_point_of_the_reply() {
        let is = |text: &str| is_throttled(&reply(text));
        assert!(is("Rate limit exceeded") && is("Sorry, too many requests") && is("Error 429: too many requests"));
        assert!(!is("12:00 GET /a 200\n12:01 GET /b 429 Too Many Requests") && !is(r#"{"rate_limited": false}"#));
    }
}
