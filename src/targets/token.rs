//! Random values that a server can only know by having read them.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// Lower-case letters and digits, so it is safe in a path, a URL and a SQL identifier.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Token(String);

impl Token {
    /// Matches any token, so that reports can show `{token}` in its place.
    pub(crate) const PATTERN: &str = "(?i)smk[0-9a-f]{20}";

    pub(crate) fn fresh() -> Self {
        let mut bytes = [0; 10];
        getrandom::fill(&mut bytes).expect("the operating system supplies random bytes");
        Self(format!("smk{}", hex(&bytes)))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `text` holds the token: as it is, in capitals, in hex, or anywhere in a run of base64.
    pub(crate) fn is_in(&self, text: &str) -> bool {
        let bytes = self.0.as_bytes();
        // Base64 works in groups of three bytes, and the token can start at any place in a group.
        let in_base64 = (0..3).any(|skip| text.contains(&STANDARD_NO_PAD.encode(&bytes[skip..skip + 21])));
        in_base64 || [&self.0, &self.0.to_uppercase(), &hex(bytes)].iter().any(|form| text.contains(*form))
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl fmt::Display for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_found_at_every_base64_alignment() {
        let token = Token::fresh();
        for prefix in ["", "a", "ab"] {
            let encoded = STANDARD_NO_PAD.encode(format!("{prefix}{token} and more"));
            assert!(token.is_in(&encoded), "{prefix:?}");
            assert!(!Token::fresh().is_in(&encoded));
        }
    }
}
