//! Recognises credentials that were typed into a config as they are.

use std::ops::Range;

use crate::pattern::Pattern;

/// Whether a variable, option or parameter of this name holds a credential. The end of the name decides:
/// `GITHUB_TOKEN` does and `TOKEN_FILE` does not.
pub(crate) fn is_credential_name(name: &str) -> bool {
    static NAME: Pattern = Pattern::new(
        r"(?ix) (?: token | secret | passw(?:or)?d | passphrase | credentials? | authorization | cookie
            | (?:api|access|secret|private)key | (?:^|[^a-z]) (?:key|pat|pass|pw|auth|bearer|sig|signature) ) $",
    );
    NAME.is_match(name) && !name.starts_with("--no-")
}

/// Whether an entry such as those of `keep_env`, a name or a prefix and `*`, stands for the variable.
pub(crate) fn names_variable(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

/// Whether the value of this header is to be treated as a credential, as all but the standard ones are.
pub(crate) fn is_credential_header(name: &str) -> bool {
    let public = ["accept", "accept-language", "content-type", "user-agent", "mcp-protocol-version", "origin", "host"];
    !public.contains(&name.to_lowercase().as_str())
}

/// Where `text` holds a credential: the password of a URL or DSN, a bearer token, a value set under a
/// credential's name (`?token=...`, `--api-key=...`, `"password": "..."`), or a token with a well-known prefix.
pub(crate) fn credentials_in(text: &str) -> Vec<Range<usize>> {
    static PATTERNS: [Pattern; 5] = [
        Pattern::new(r#"://[^\s/:@"']*:(?<value>[^\s/"']+)@"#),
        Pattern::new(r#"https?://(?<value>[^\s/:@"']+)@"#),
        Pattern::new(r#"\b(?:Bearer|Basic) +(?<value>[^\s"',]+)"#),
        Pattern::new(r#"(?<name>[\w-]+)["']?(?: *= *|: +|:["'])["']?(?:Bearer +|Basic +)?(?<value>[^\s"'&;,?=]+=*)"#),
        Pattern::new(
            r"\b(?<value>(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|AKIA|AIza)[\w-]{16,})",
        ),
    ];
    let found = PATTERNS.iter().flat_map(|pattern| pattern.captures_iter(text));
    let named = found.filter(|found| found.name("name").is_none_or(|name| is_credential_name(name.as_str())));
    let values = named.filter_map(|found| found.name("value")).filter(|value| !value.as_str().starts_with(['{', '$']));
    let mut ranges: Vec<_> = values.map(|value| value.range()).collect();
    ranges.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
    ranges.dedup_by(|next, kept| next.start < kept.end);
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_end() {
        for name in ["GITHUB_TOKEN", "apiKey", "--api-key", "PGPASSWORD", "GH_PAT", "Authorization"] {
            assert!(is_credential_name(name), "{name}");
        }
        for name in ["TOKEN_FILE", "AUTH_MODE", "MAX_TOKENS", "monkey", "PATH", "compat"] {
            assert!(!is_credential_name(name), "{name}");
        }
    }

    #[test]
    fn credentials_are_found_inside_text() {
        for (text, expected) in [
            ("postgres://app:p@ss@db.invalid/app", &["p@ss"][..]),
            ("host=db password=hunter2 user=app", &["hunter2"]),
            ("https://api.invalid/mcp?v=2&api_key=abc", &["abc"]),
            ("https://api.invalid/mcp?token=abc&v=2", &["abc"]),
            ("Authorization: Bearer abc.def", &["abc.def"]),
            (r#"{"clientSecret":"abc","mode":"fast"}"#, &["abc"]),
            ("postgres://{user}:{password}@{host}/x --token=${TOKEN}", &[]),
            ("http://127.0.0.1:8080/a@b", &[]),
        ] {
            let found: Vec<_> = credentials_in(text).into_iter().map(|range| &text[range]).collect();
            assert_eq!(found, expected, "{text}");
        }
    }
}
