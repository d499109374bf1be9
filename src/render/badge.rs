//! An SVG badge with the lowest letter and the coverage. It holds no text from a server or a user.

use crate::record::{Coverage, Letter, Record, Run, RunStatus};

const LABEL: &str = "sealmark";
const GREEN: &str = "#1a7f37";
const AMBER: &str = "#9a6700";
const RED: &str = "#cf222e";
const GREY: &str = "#6e7781";
/// In half pixels. The text is fitted to this, so the badge needs no particular font.
const CHARACTER_WIDTH: usize = 13;
const PADDING: usize = 6;

pub(crate) fn badge(record: &Record) -> String {
    let (message, colour) = message(record);
    let [label_text, message_text] = [LABEL, &message].map(|text| text.chars().count() * CHARACTER_WIDTH / 2);
    let (left, right) = (label_text + 2 * PADDING, message_text + 2 * PADDING);
    let (width, start) = (left + right, left + PADDING);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{LABEL}: {message}">
  <title>{LABEL}: {message}</title>
  <clipPath id="round"><rect width="{width}" height="20" rx="3"/></clipPath>
  <g clip-path="url(#round)">
    <rect width="{left}" height="20" fill="#444d56"/>
    <rect x="{left}" width="{right}" height="20" fill="{colour}"/>
  </g>
  <g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
    <text x="{PADDING}" y="14" textLength="{label_text}">{LABEL}</text>
    <text x="{start}" y="14" textLength="{message_text}">{message}</text>
  </g>
</svg>
"##
    )
}

/// Green only for a good letter that rests on a whole scan, which passed and tested tools.
fn message(record: &Record) -> (String, &'static str) {
    let Coverage { tools, tested } = record.tool_coverage();
    let Some(lowest) = record.runs.iter().filter_map(Run::lowest_grade).min_by_key(|grade| grade.rank()) else {
        return ("not graded".to_owned(), GREY);
    };
    let is_whole = |run: &Run| run.status == RunStatus::Ok && run.unexplored.is_none() && !run.narrowed;
    let is_incomplete = !record.runs.iter().all(is_whole);
    let colour = match lowest.letter {
        Letter::F | Letter::D => RED,
        _ if tested == 0 || is_incomplete => GREY,
        Letter::A | Letter::B if !lowest.provisional && record.gate.reasons.is_empty() => GREEN,
        _ => AMBER,
    };
    (format!("{lowest} · tested {tested} of {tools} tools{}", if is_incomplete { " · incomplete" } else { "" }), colour)
}
