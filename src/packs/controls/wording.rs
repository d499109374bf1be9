//! Tells an error from a success when a server reports both as ordinary text.
//! Words only ever decide whether a call worked. They never make a finding.

use crate::pattern::Pattern;
use crate::runtime::Call;

/// An error announces itself early; a long success may mention errors further on.
const OPENING_CHARS: usize = 160;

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
        | ^\{\s* ("(success|ok)"\s*:\s*false | "error"\s*:\s*["{t] | "(status|result)"\s*:\s*"(error|fail))"#,
);

/// For a reply that could be any text at all: only an error that is announced as one.
pub(in crate::packs) fn announces_error(call: &Call) -> bool {
    !call.accepted() || ERROR_OPENING.is_match(call.text.trim_start_matches(|letter: char| !letter.is_ascii_graphic()))
}

pub(in crate::packs) fn reads_as_error(text: &str) -> bool {
    ERROR_WORDS.is_match(&text.chars().take(OPENING_CHARS).collect::<String>())
}

/// The call was accepted, and its reply does not read as an error.
pub(in crate::packs) fn succeeded(call: &Call) -> bool {
    call.accepted() && !reads_as_error(&call.text)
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
}
