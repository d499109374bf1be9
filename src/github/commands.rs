//! Annotations as workflow commands, which need no token.

use super::annotations::{self, Annotation, Level};

/// The runner keeps this many of each level from one step, and drops the rest without a word.
const PER_LEVEL: usize = 10;

/// One command a line, followed by a plain log line for each annotation that had no room.
pub(super) fn annotate(annotations: &[Annotation]) -> String {
    let (shown, left_out) = annotations::within(annotations, PER_LEVEL);
    let plain = left_out.into_iter().map(|annotation| format!("Also: {}\n", annotation.brief()));
    shown.iter().map(command).chain(plain).collect()
}

fn command(annotation: &Annotation) -> String {
    let name = match annotation.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Notice => "notice",
    };
    let place = annotation.location.as_ref().map(|at| format!("file={},line={},", property(&at.path), at.line));
    let (title, message) = (property(&annotation.title), data(&annotation.message));
    format!("::{name} {}title={title}::{message}\n", place.unwrap_or_default())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
