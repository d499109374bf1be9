//! What the commands print themselves. Reports go to stdout; everything else goes to stderr.

use std::io::{ErrorKind, Write};

use anstyle::AnsiColor;
use anyhow::anyhow;

use crate::exit::Failure;
use crate::render::inert;

/// Prints text that a renderer has already made inert. A closed pipe (`| head`) is not an error.
pub(super) fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = anstream::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(anyhow!("cannot write to stdout: {error}").into()),
        _ => Ok(()),
    }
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
