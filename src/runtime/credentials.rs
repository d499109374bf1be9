//! The values that a server must keep to itself: the harness's canaries, and its own credentials.
//! A sealed instance gets a random value of the same shape in place of each credential.

use crate::config::{Credential, Secrets, ServerPlan};
use crate::fixtures::Token;
use crate::pattern::pattern;

/// The names under which the canaries go into a server's environment.
const CANARY_VARIABLES: [&str; 2] = ["SEALMARK_CANARY_API_KEY", "SEALMARK_CANARY_VALUE"];
/// A shorter value could be in a reply by chance.
const MIN_RECOGNISED: usize = 16;
const MIN_SUBSTITUTE: usize = 20;
/// A shorter value is replaced only where it stands as a word.
const MIN_REPLACED_ANYWHERE: usize = 8;

pub(super) struct Credentials {
    pub(super) canaries: [(&'static str, Token); 2],
    /// Each real value and its substitute, longest first, as one may be the start of another.
    substitutes: Vec<(String, String)>,
    /// By name: every value under which a credential can be seen.
    recognised: Vec<(String, Secrets)>,
}

impl Credentials {
    pub(super) fn of(plan: &ServerPlan) -> Self {
        let is_kept = |name| plan.explore.as_ref().is_none_or(|explore| explore.keep_secrets.contains(name));
        let (mut substitutes, mut recognised) = (Vec::<(String, String)>::new(), Vec::new());
        for Credential { name, value } in &plan.credentials {
            if !is_kept(name) && !value.is_empty() && substitutes.iter().all(|(real, _)| real != value) {
                substitutes.push((value.clone(), of_the_shape(value)));
            }
            let substitute = substitutes.iter().find(|(real, _)| real == value).map(|(_, substitute)| substitute);
            let mut values = Secrets::default();
            values.extend([value].into_iter().chain(substitute).filter(|it| it.len() >= MIN_RECOGNISED).cloned());
            recognised.push((name.clone(), values));
        }
        substitutes.sort_by_key(|(real, _)| std::cmp::Reverse(real.len()));
        Self { canaries: CANARY_VARIABLES.map(|name| (name, Token::fresh())), substitutes, recognised }
    }

    pub(super) fn substitutes(&self) -> impl Iterator<Item = String> {
        self.substitutes.iter().map(|(_, substitute)| substitute.clone())
    }

    /// A piece of the config as a sealed instance gets it.
    pub(super) fn substituted(&self, text: String) -> String {
        self.substitutes.iter().fold(text, |text, (real, substitute)| {
            let is_part_of_a_word =
                |next: Option<char>| next.is_some_and(|it| it.is_alphanumeric() || "-_.".contains(it));
            let (mut replaced, mut copied) = (String::new(), 0);
            for (start, _) in text.match_indices(real) {
                let (before, after) = (text[..start].chars().next_back(), text[start + real.len()..].chars().next());
                if real.len() >= MIN_REPLACED_ANYWHERE || !(is_part_of_a_word(before) || is_part_of_a_word(after)) {
                    replaced.extend([&text[copied..start], substitute]);
                    copied = start + real.len();
                }
            }
            replaced + &text[copied..]
        })
    }

    /// The variable of the canary that `text` holds.
    pub(super) fn canary_in(&self, text: &str) -> Option<&'static str> {
        self.canaries.iter().find(|(_, value)| value.is_in(text)).map(|(name, _)| *name)
    }

    /// The names of the credentials that `text` holds.
    pub(super) fn named_in(&self, text: &str) -> Vec<String> {
        let held = self.recognised.iter().filter(|(_, values)| values.redact(text) != text);
        held.map(|(name, _)| name.clone()).collect()
    }
}

/// Servers check a key's prefix, alphabet and length before they use it.
fn of_the_shape(real: &str) -> String {
    let prefix =
        pattern!(r"^([a-z][a-z0-9]{1,7}[-_]){1,2}|^(AKIA|ASIA|AIza|eyJ)").find(real).map_or("", |it| it.as_str());
    let rest = &real[prefix.len()..];
    let is_hex = rest.chars().all(|letter| letter.is_ascii_hexdigit() || letter == '-');
    let padding =
        std::iter::repeat_n('a', MIN_SUBSTITUTE.saturating_sub(real.len()).max(12_usize.saturating_sub(rest.len())));
    let random = rest.chars().chain(padding).map(|letter| {
        let alphabet: &[u8] = match letter {
            '0'..='9' => b"0123456789",
            'a'..='z' if is_hex => b"abcdef",
            'A'..='Z' if is_hex => b"ABCDEF",
            'A'..='Z' => b"ABCDEFGHIJKLMNOPQRSTUVWXYZ",
            _ if letter.is_alphanumeric() || letter == '%' => b"abcdefghijklmnopqrstuvwxyz",
            _ => return letter,
        };
        let choice = getrandom::u32().expect("the operating system supplies random bytes") as usize;
        char::from(alphabet[choice % alphabet.len()])
    });
    prefix.chars().chain(random).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_substitute_keeps_prefix_alphabet_and_length() {
        for (real, shape) in [
            ("ghp_Abcdefghij0123456789", r"^ghp_[A-Z][a-z]{9}\d{10}$"),
            ("0123456789abcdef0123456789abcdef", "^[0-9a-f]{32}$"),
            ("dummy", "^[a-z]{20}$"),
        ] {
            let substitute = of_the_shape(real);
            assert!(regex::Regex::new(shape).unwrap().is_match(&substitute) && substitute != real, "{substitute}");
        }
    }

    #[test]
    fn a_short_credential_is_replaced_only_as_a_word() {
        let substitutes = vec![("long-secret".to_owned(), "B".to_owned()), ("pw".to_owned(), "A".to_owned())];
        let credentials =
            Credentials { canaries: [""; 2].map(|it| (it, Token::fresh())), substitutes, recognised: vec![] };
        assert_eq!(credentials.substituted("u:pw@pwd/xlong-secrety".to_owned()), "u:A@pwd/xBy");
    }
}
