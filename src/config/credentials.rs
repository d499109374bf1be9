//! Recognises credentials by their names, and inside longer text.

mod carried;

use std::ops::Range;

pub(super) use carried::Carrier;
pub(crate) use carried::{is_setting, takes_credential};

use crate::pattern::{Pattern, pattern};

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

/// A made-up value for the credential of this name, long enough that `secret-echo` looks for it.
pub(crate) fn dummy_credential(name: &str) -> String {
    format!("dummy-{}-0123456789abcdef", variable_name(name).to_lowercase().replace('_', "-"))
}

/// The words of `text` as the name of an environment variable.
pub(crate) fn variable_name(text: &str) -> String {
    let words = text.split(|next: char| !next.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_uppercase()
}

/// A credential inside longer text.
struct Embedded<'t> {
    /// What the text calls it. Absent for one that is known by its form alone.
    name: Option<&'t str>,
    range: Range<usize>,
}

/// Where `text` holds a credential: the password of a URL or DSN, a bearer token, a private key, a value set under
/// a credential's name (`?token=...`, `--api-key=...`, `"password": "..."`), or a token with a well-known prefix.
pub(crate) fn credentials_in(text: &str) -> Vec<Range<usize>> {
    embedded(text).into_iter().map(|found| found.range).collect()
}

fn embedded(text: &str) -> Vec<Embedded<'_>> {
    static PATTERNS: [Pattern; 8] = [
        Pattern::new(r#"://[^\s/:@"']*:(?<password>[^\s/"']+)@"#),
        Pattern::new(r#"(?<name>[\w-]+)["']?(?: *= *|: +|:["'])["']?(?:Bearer +|Basic +)?(?<value>[^\s"'&;,?=]+=*)"#),
        Pattern::new(r#"(?<name>[\w-]+)["']? *[=:] *"(?:Bearer +|Basic +)?(?<value>(?:[^"\\\n]|\\.)+)""#),
        Pattern::new(r#"(?:^|\s)(?<name>--[\w-]+) +["']?(?<value>[^\s"';-][^\s"';]*)"#),
        Pattern::new(r#"https?://(?<value>[^\s/:@"']+)@"#),
        Pattern::new(r#"\b(?:Bearer|Basic) +(?<value>[^\s"',]+)"#),
        Pattern::new(r"(?s)(?<value>-----BEGIN [A-Z ]*PRIVATE KEY-----.+?-----END [A-Z ]*PRIVATE KEY-----)"),
        Pattern::new(
            r"\b(?<value>(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[a-z]-|AKIA|AIza)(?-u:[\w-]){16,})",
        ),
    ];
    // Most values are plain words, for which no pattern need be compiled.
    if text.len() < 19 && !text.contains([':', '=', ' ']) {
        return Vec::new();
    }
    let read = |found: regex::Captures<'_>| {
        let value = found.name("value").or(found.name("password"))?;
        let name = found.name("name").map(|name| &text[name.range()]).or(found.name("password").map(|_| "password"));
        let is_reference = pattern!(r"^(?:\{|\$[{(]|\$[A-Z_][A-Z0-9_]*$)").is_match(value.as_str());
        (name.is_none_or(is_credential_name) && !is_reference).then(|| Embedded { name, range: value.range() })
    };
    let mut found: Vec<_> = PATTERNS.iter().flat_map(|pattern| pattern.captures_iter(text)).filter_map(read).collect();
    found.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end)));
    found.dedup_by(|next, kept| next.range.start < kept.range.end);
    found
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
            ("postgres://app:$ecret@db.invalid/app", &["$ecret"]),
            ("host=db password=hunter2 user=app", &["hunter2"]),
            ("https://api.invalid/mcp?v=2&api_key=abc", &["abc"]),
            ("https://api.invalid/mcp?token=abc&v=2", &["abc"]),
            ("Authorization: Bearer abc.def", &["abc.def"]),
            (r#"{"clientSecret":"abc","mode":"fast"}"#, &["abc"]),
            (r#"{ "password": "two words", "user": "me" }"#, &["two words"]),
            ("exec app --mode fast --token abc", &["abc"]),
            ("postgres://{user}:{password}@{host}/x --token=${TOKEN} --key=$KEY", &[]),
            ("http://127.0.0.1:8080/a@b", &[]),
        ] {
            let found: Vec<_> = credentials_in(text).into_iter().map(|range| &text[range]).collect();
            assert_eq!(found, expected, "{text}");
        }
    }
}
