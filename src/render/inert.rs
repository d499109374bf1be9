//! Keeps text from a server or a user from acting as anything but text.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::pattern::pattern;

/// Characters that show as nothing, reorder their neighbours, steer a terminal or are not allowed in XML.
fn is_hidden(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    character.is_control()
        || matches!(character,
            '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{fffe}' | '\u{ffff}'
            | '\u{e0000}'..='\u{e0fff}')
}

/// One line for a terminal, a CI log or XML: hidden characters are spelled out, and no workflow command is left.
pub(crate) fn terminal(text: &str) -> String {
    let mut shown = spelled_out(text, is_hidden, |shown, character| shown.extend(character.escape_default()));
    // A runner obeys `::` at the start of a line, however indented, and `##[` anywhere in it.
    if shown.trim_start().starts_with("::") {
        shown = shown.replacen("::", "\\::", 1);
    }
    without_commands(shown, "\\[")
}

fn spelled_out(text: &str, is_picked: impl Fn(char) -> bool, spell: impl Fn(&mut String, char)) -> String {
    let (mut spelled, mut copied) = (String::with_capacity(text.len()), 0);
    for (start, character) in text.char_indices().filter(|(_, character)| is_picked(*character)) {
        spelled.push_str(&text[copied..start]);
        spell(&mut spelled, character);
        copied = start + character.len_utf8();
    }
    spelled + &text[copied..]
}

/// `bracket` takes the place of the one that opens a workflow command.
fn without_commands(text: String, bracket: &str) -> String {
    if !text.contains("##") {
        return text;
    }
    text.replace("##[", &format!("##{bracket}")).replace("##vso[", &format!("##vso{bracket}"))
}

/// As [`terminal`], keeping the line breaks.
pub(crate) fn terminal_lines(text: &str) -> String {
    text.lines().map(terminal).collect::<Vec<_>>().join("\n")
}

/// Rewrites serialized JSON so that it means the same and is safe to print in a CI log.
pub(crate) fn json(serialized: &str) -> String {
    let escape = |safe: &mut String, character: char| {
        for unit in character.encode_utf16(&mut [0; 2]) {
            let _infallible = write!(safe, "\\u{unit:04x}");
        }
    };
    without_commands(spelled_out(serialized, |it| it != '\n' && is_hidden(it), escape), "\\u005b")
}

/// A file's path as part of a URL.
pub(super) fn url_path(path: &str) -> String {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    utf8_percent_encode(path, ENCODED).to_string()
}

/// For a SARIF message, where `{0}` is a placeholder and `[text](target)` a link.
pub(crate) fn sarif(text: &str) -> String {
    let escape = |safe: &mut String, it| safe.extend([if matches!(it, '{' | '}') { it } else { '\\' }, it]);
    spelled_out(&terminal(text), |it| matches!(it, '\\' | '[' | ']' | '{' | '}'), escape)
}

/// Undoes the escapes of [`sarif`].
pub(super) fn from_sarif(text: &str) -> String {
    pattern!(r"\\([\\\[\]])|\{(\{)|\}(\})").replace_all(text, "$1$2$3").into_owned()
}

/// One line of text or an attribute's value, in HTML or SVG.
pub(super) fn html(text: &str) -> String {
    terminal(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// One line of Markdown prose. Words in backticks stay code. So does any word that GitHub would turn
/// into a link, a mention, an emoji or a formula, which no backslash prevents.
pub(crate) fn markdown(text: &str) -> String {
    let code = pattern!(r"`([^`]+)`|[^\s`]*(?:[@$]|://|(?i:www\b|gh-\d)|#\d|:[\w+-]+:)[^\s`]*");
    let text = terminal(text.trim());
    let mut safe = String::new();
    let mut done = 0;
    for found in code.captures_iter(&text) {
        let whole = found.get_match();
        push_escaped(&mut safe, &text[done..whole.start()]);
        // Backticks that touch would read as one longer delimiter.
        if safe.ends_with('`') {
            safe.push(' ');
        }
        safe.push_str(&markdown_code(found.get(1).unwrap_or(whole).as_str()));
        done = whole.end();
    }
    push_escaped(&mut safe, &text[done..]);
    safe
}

fn push_escaped(safe: &mut String, prose: &str) {
    let mut only_digits_so_far = safe.is_empty();
    let mut characters = prose.chars().peekable();
    while let Some(character) = characters.next() {
        let inside_word =
            safe.ends_with(char::is_alphanumeric) && characters.peek().is_some_and(|c| c.is_alphanumeric());
        match character {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            '|' => safe.push_str("&#124;"),
            '_' if inside_word => safe.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '#' => safe.extend(['\\', character]),
            // These start a list or underline a heading.
            '-' | '+' | '=' if safe.is_empty() => safe.extend(['\\', character]),
            '.' | ')' if only_digits_so_far && characters.peek().is_none_or(|next| *next == ' ') => {
                safe.extend(['\\', character]);
            }
            _ => safe.push(character),
        }
        only_digits_so_far &= character.is_ascii_digit();
    }
}

/// A Markdown code span.
pub(crate) fn markdown_code(text: &str) -> String {
    let text = terminal(text);
    let ticks = longer_than_any_in(&text, 1);
    let padding = if text.is_empty() || text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

/// A fenced Markdown block, ending in a line break.
pub(crate) fn markdown_block(text: &str) -> String {
    let text = terminal_lines(text);
    let fence = longer_than_any_in(&text, 3);
    format!("{fence}text\n{text}\n{fence}\n")
}

/// Fits inert Markdown into a table cell, where even a code span ends at a bare `|`.
pub(crate) fn markdown_cell(markdown: &str) -> String {
    markdown.replace("\\|", "\\ |").replace('|', "\\|")
}

fn longer_than_any_in(text: &str, at_least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}
