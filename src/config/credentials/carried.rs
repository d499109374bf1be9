//! Tells a credential from a setting that only has a credential's name.
//!
//! Redaction can afford to hide too much. These values are swapped in sealed instances and judged by
//! `secret-echo`, so a wrong one would break a server or raise a false alarm.

use std::path::Path;

use super::{Embedded, embedded, is_credential_name};
use crate::config::Credential;
use crate::pattern::pattern;

/// A value that has no name must be this long to count: the `git` of `https://git@host` is no token.
const SHORTEST_UNNAMED: usize = 8;
const SHORTEST_GENERATED: usize = 16;
/// What switches and modes are set to.
const SETTINGS: &str = "true false yes no on off 0 1 none null enabled disabled required optional auto default \
    basic bearer oauth oauth2 token apikey api-key api_key";
const SOURCE_EXTENSIONS: [&str; 9] = [".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".go", ".rs", ".java"];

/// What hands a text to the server.
#[derive(Clone, Copy)]
pub(in crate::config) enum Carrier<'a> {
    /// A variable, a header, or the option before an argument.
    Named(&'a str),
    /// An argument that follows no option, or the URL.
    Operand,
    /// A staged file, by its path.
    File(&'a str),
}

impl Carrier<'_> {
    pub(in crate::config) fn credentials(self, text: &str) -> Vec<Credential> {
        let credential = |name: &str, value: &str| Credential { name: name.to_owned(), value: value.to_owned() };
        let inside = embedded(text);
        let trimmed = text.trim();
        let is_structured = trimmed.contains("://") || trimmed.starts_with(['{', '[']);
        let whole = self.name().filter(|_| !is_structured || inside.is_empty());
        let value = pattern!(r"(?i)^(?:Bearer|Basic|Token|Bot|ApiKey) +").replace(trimmed, "");
        let is_one_word = !value.contains(char::is_whitespace) && !value.contains('=') || inside.is_empty();
        let may_be_whole = !matches!(self, Self::File(_)) || is_one_word && !is_structured && !value.contains('\n');
        if let Some(name) = whole.filter(|name| may_be_whole && is_credential(name, &value)) {
            return vec![credential(name, &value)];
        }
        let named = |found: &Embedded| {
            let name = match self {
                Self::Named(name) => name,
                _ => found.name.or(self.name()).unwrap_or("token"),
            };
            credential(name, &text[found.range.clone()])
        };
        inside.iter().filter(|found| self.counts(found, text)).map(named).collect()
    }

    fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::Operand => None,
            Self::File(path) => Path::new(path).file_stem()?.to_str(),
        }
    }

    fn counts(self, found: &Embedded, text: &str) -> bool {
        let (before, value) = (&text[..found.range.start], &text[found.range.clone()]);
        let Some(name) = found.name else { return value.len() >= SHORTEST_UNNAMED };
        if text[found.range.end..].starts_with('@') {
            return true;
        }
        // In code, `token = read_token()` names an expression.
        let is_source = matches!(self, Self::File(path) if SOURCE_EXTENSIONS.iter().any(|end| path.ends_with(end)));
        let is_expression = !before.ends_with(['"', '\'']) && (is_source || value.contains(['(', '[']));
        // In data, a field called `key` is mostly the name of something.
        let is_label = name == "key" && !before.ends_with("key=") && !is_generated(value);
        !is_expression && !is_label && is_credential(name, value)
    }
}

/// Whether a setting of this name takes a credential, and not a switch or a limit.
pub(crate) fn takes_credential(name: &str) -> bool {
    let is_other = pattern!(r"(?i)(?:^|[_-])(?:use|enable|disable|require|skip|no|max|min)[_-]").is_match(name);
    (is_credential_name(name) || pattern!(r"[a-z]Key$|_PWD$").is_match(name)) && !is_other
}

/// Whether the value sets a switch or a mode, such as `true` or `oauth`.
pub(crate) fn is_setting(value: &str) -> bool {
    value.is_empty() || SETTINGS.split_whitespace().any(|word| value.eq_ignore_ascii_case(word))
}

fn is_credential(name: &str, value: &str) -> bool {
    let is_public = pattern!(
        r"(?i)(?:public|publishable|sort|partition|cache|project|space|issue|routing|object|foreign)[_-]?key$"
    );
    let is_flag = pattern!(r"^(?:-[A-Za-z]$|--[a-z])").is_match(value);
    if is_setting(value) || is_flag || is_path(value) || is_public.is_match(name) {
        return false;
    }
    // `TOKEN_PROD` and `API_KEYS` hold one only if the value looks it; `TOKEN_ID` never does.
    let mentions = pattern!(r"(?i)token|secret|passw|_pwd$|api_?key|[a-z]_keys?(?:_|$)").is_match(name)
        && !pattern!(r"(?i)[_-](?:id|name|arn|url|uri|file|path|dir|prefix|header|model)s?$").is_match(name);
    takes_credential(name) || (is_credential_name(name) || mentions) && is_generated(value)
}

/// A key in base64 may start with a slash too.
fn is_path(value: &str) -> bool {
    let has_mixed_case = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    let is_base64 = has_mixed_case && pattern!(r"^[A-Za-z0-9+/]{20,}=*$").is_match(value) && is_generated(value);
    let is_spelled_so =
        pattern!(r"^(?:\.{0,2}/|~/|[A-Z]:\\)|^[\w./-]+\.(?:json|pem|key|p12|pfx|txt|ya?ml|toml|env)$").is_match(value);
    is_spelled_so && (!is_base64 || Path::new(value).exists())
}

/// Whether it is one long word with a run of letters and digits that nobody would choose.
fn is_generated(value: &str) -> bool {
    let is_random = |run: &str| run.len() >= 8 && run.matches(char::is_numeric).count() >= 2;
    value.len() >= SHORTEST_GENERATED
        && !value.contains(char::is_whitespace)
        && !value.contains("://")
        && value.contains(char::is_alphabetic)
        && value.split(|next: char| !next.is_alphanumeric()).any(is_random)
}

#[cfg(test)]
mod tests {
    use super::Carrier::{File, Named, Operand};

    #[test]
    fn a_credential_is_found_with_its_name() {
        let key = "-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----";
        for (carrier, text, expected) in [
            (Named("API_KEY"), "x", "API_KEY x"),
            (Named("PASSWORD"), "1234", "PASSWORD 1234"),
            (Named("Authorization"), "Bearer abc", "Authorization abc"),
            (Named("AWS_SECRET_ACCESS_KEY"), "/K7MDENG12bPxRfiCY34EX", "AWS_SECRET_ACCESS_KEY /K7MDENG12bPxRfiCY34EX"),
            (Named("TOKEN_PROD"), "0123456789abcdef", "TOKEN_PROD 0123456789abcdef"),
            (Named("DATABASE_URL"), "postgres://me:no@db.invalid/app", "DATABASE_URL no"),
            (Named("HEADERS"), r#"{"Authorization":"Bearer abc","Version":"2"}"#, "HEADERS abc"),
            (Named("SIGNING_KEY"), key, &format!("SIGNING_KEY {key}")),
            (Operand, "--token=abc", "--token abc"),
            (Operand, "https://api.invalid/mcp?key=abc", "key abc"),
            (File("app.ini"), "user = me\npassword = abc\n", "password abc"),
            (File("credentials"), "[default]\nsecret_key = abc\n", "secret_key abc"),
            (File("app/token.txt"), "abc\n", "token abc"),
            (File("id.pem"), key, &format!("id {key}")),
        ] {
            let found: Vec<_> =
                carrier.credentials(text).iter().map(|it| format!("{} {}", it.name, it.value)).collect();
            assert_eq!(found, [expected], "{text}");
        }
    }

    #[test]
    fn a_setting_is_no_credential() {
        for (carrier, text) in [
            (Named("TOKEN_FILE"), "token-0123456789abcdef"),
            (Named("GOOGLE_APPLICATION_CREDENTIALS"), "/no/such/account.json"),
            (Named("SSH_KEY"), "~/.ssh/id_ed25519"),
            (Named("USE_TOKEN"), "true"),
            (Named("MAX_TOKENS"), "100"),
            (Named("MAX_OUTPUT_TOKEN"), "100"),
            (Named("TOKENIZER"), "a-long-name-of-a-model"),
            (Named("PROJECT_KEY"), "SHELF"),
            (Named("API_KEY"), ""),
            (Named("--auth"), "oauth"),
            (Named("--token"), "--verbose"),
            (Named("--require-auth"), "serve"),
            (Operand, "https://git@code.invalid/repo"),
            (File("app.json"), r#"{ "key": "title", "use_token": "yes" }"#),
            (File("app.py"), "token = settings.token"),
        ] {
            assert!(carrier.credentials(text).is_empty(), "{text}");
        }
    }
}
