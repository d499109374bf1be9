//! Values that have the shape of a real session id or credential, but were never issued.

use crate::fixtures::Token;

/// How much of a real value is replaced: as much as the last group of a UUID.
const FORGED_CHARACTERS: usize = 12;

/// The value with its last letters and digits replaced by random hex digits.
pub(crate) fn forge(real: &[u8]) -> String {
    let (id, random) = (String::from_utf8_lossy(real), Token::fresh());
    let mut digits = random.as_str().chars().rev().take(FORGED_CHARACTERS);
    let replace = |own: char| own.is_ascii_alphanumeric().then(|| digits.next()).flatten().unwrap_or(own);
    let backwards: Vec<char> = id.chars().rev().map(replace).collect();
    backwards.into_iter().rev().collect()
}
