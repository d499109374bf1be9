//! Tells an error from a success when a server reports both as ordinary text.
//! Words only ever decide whether a call worked. They never make a finding.

use std::sync::LazyLock;

use regex::Regex;

use crate::subject::Call;

/// An error announces itself early; a long success may mention errors further on.
const OPENING_CHARS: usize = 160;

static ERROR_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?ix-u)
        "(success|ok)"\s*:\s*false | "(is_?)?error"\s*:\s*(true|"[a-z]|\{\s*")
        | (^|[\s:(\[]|:\s*") (
            \w*(error|exception) | fail(ed|ure) | fatal | invalid | denied | forbidden | unauthori[sz]ed | refus(ed|ing)
            | rejected | blocked | unsupported | unable | cannot | can't | could\ not | couldn't | missing | required | must
            | not\ (allowed|permitted|found|supported|a\ valid) | no\ such | does\ not\ exist | enoent | eacces
        ) \b"#;
    Regex::new(pattern).expect("the pattern is valid")
});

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
