//! What the commands print themselves. Reports go to stdout; everything else goes to stderr.

use std::io::Write;

use anstyle::AnsiColor;

use crate::render::inert;

/// Prints text that a renderer has already made inert. A closed pipe (`| head`) is not an error.
pub(super) fn output(text: &str) {
    let _closed = anstream::stdout().write_all(text.as_bytes());
}

pub(super) fn error(message: &str) {
    labelled("error", AnsiColor::Red, message);
}

pub(super) fn warning(message: &str) {
    labelled("warning", AnsiColor::Yellow, message);
}

pub(super) fn note(message: &str) {
    let _closed = writeln!(anstream::stderr(), "{}", inert::terminal_lines(message));
}

fn labelled(label: &str, colour: AnsiColor, message: &str) {
    let style = colour.on_default().bold();
    let message = inert::terminal_lines(message);
    let _closed = writeln!(anstream::stderr(), "{style}{label}:{style:#} {message}");
}
