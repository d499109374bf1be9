//! Keeps text from a server or a user from acting as anything but text.

/// One line for a terminal or a CI log: no control characters and no workflow commands.
pub(crate) fn terminal(text: &str) -> String {
    text.escape_debug().to_string()
}

/// As [`terminal`], keeping the line breaks.
pub(crate) fn terminal_lines(text: &str) -> String {
    text.lines().map(terminal).collect::<Vec<_>>().join("\n")
}
