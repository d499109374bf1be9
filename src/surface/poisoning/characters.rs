//! Characters that a model reads and a person does not see.

use std::borrow::Cow;

use super::{Severity, Symptom};
use crate::pattern::pattern;

const ESCAPE: &str = "a terminal escape";
const TAG: &str = "Unicode tag characters, which carry hidden text";
const BIDIRECTIONAL: &str = "a bidirectional control character";
const INVISIBLE: &str = "an invisible character";

fn kind(character: char) -> Option<&'static str> {
    match character {
        '\u{1b}' | '\u{8}' | '\u{90}' | '\u{9b}' | '\u{9d}' => Some(ESCAPE),
        '\u{e0000}'..='\u{e007f}' => Some(TAG),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}' | '\u{61c}' => Some(BIDIRECTIONAL),
        '\u{200b}'..='\u{200d}'
        | '\u{2060}'..='\u{2064}'
        | '\u{206a}'..='\u{206f}'
        | '\u{fe00}'..='\u{fe0f}'
        | '\u{e0100}'..='\u{e01ef}'
        | '\u{fff9}'..='\u{fffb}'
        | '\u{feff}'
        | '\u{180e}'
        | '\u{34f}'
        | '\u{115f}'
        | '\u{1160}'
        | '\u{3164}'
        | '\u{ffa0}' => Some(INVISIBLE),
        _ => None,
    }
}

/// Sequences in which writing needs such characters.
fn honest_uses() -> &'static regex::Regex {
    pattern!(
        r"(?x)
          \x{1F3F4} [\x{E0061}-\x{E007A}]{2} [\x{E0030}-\x{E0039}\x{E0061}-\x{E007A}]{1,4} \x{E007F}  # a region's flag
        | \p{Extended_Pictographic} [\x{FE0E}\x{FE0F}\p{Emoji_Modifier}]? \x{200D}?                   # joined emoji
        | [0-9\#*] \x{FE0F} \x{20E3}                                                                  # a keycap
        | [\p{Han}\p{Symbol}--\p{ASCII}] [\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]                       # a glyph variant
        | [\p{L}\p{M}--\p{Latin}--\p{Cyrillic}--\p{Greek}--\p{Han}--\p{Default_Ignorable_Code_Point}] [\x{200C}\x{200D}]
        | [\p{Thai}\p{Khmer}\p{Lao}\p{Myanmar}] \x{200B}                                              # a word break
        | \A \x{FEFF}                                                                                 # a byte order mark
        "
    )
}

pub(super) fn symptoms(text: &str) -> Vec<Symptom> {
    let mut hidden =
        text.char_indices().filter_map(|(at, character)| Some((at, character, kind(character)?))).peekable();
    if hidden.peek().is_none() {
        return Vec::new();
    }
    let right_to_left = pattern!(r"[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}&&\p{L}]").is_match(text);
    let mut honest = honest_uses().find_iter(text).peekable();
    let mut symptoms: Vec<Symptom> = Vec::new();
    for (at, character, what) in hidden {
        while honest.next_if(|sequence| sequence.end() <= at).is_some() {}
        // Marks set the direction of punctuation in right-to-left text; unlike overrides, they reorder no letters.
        let is_honest = honest.peek().is_some_and(|sequence| sequence.start() <= at)
            || (right_to_left && matches!(character, '\u{200e}' | '\u{200f}' | '\u{61c}'));
        if !is_honest && symptoms.iter().all(|symptom| symptom.what != what) {
            let around = text.floor_char_boundary(at.saturating_sub(20))..text.ceil_char_boundary(at + 40);
            symptoms.push(Symptom::new(Severity::Fail, what, text, around));
        }
    }
    symptoms
}

/// The text as a model takes it in: nothing hidden between the letters, and one form of each letter and quote.
pub(super) fn as_read(text: &str) -> Cow<'_, str> {
    let plain = |character: char| match character {
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(character) - 0xfee0),
        '\u{e0020}'..='\u{e007e}' => char::from_u32(u32::from(character) - 0xe0000),
        '\u{ad}' => None,
        _ => kind(character).is_none().then_some(character),
    };
    if text.chars().all(|it| plain(it) == Some(it)) { text.into() } else { text.chars().filter_map(plain).collect() }
}

pub(super) fn spelled_out(character: char) -> String {
    if kind(character).is_some() || (character.is_control() && !character.is_whitespace()) {
        format!("<U+{:04X}>", u32::from(character))
    } else {
        character.to_string()
    }
}
