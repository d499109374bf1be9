//! Lays out coloured, wrapped text. Everything that goes onto a page comes out inert.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use super::inert;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

/// For logs and files, and the most that is used of a wide terminal.
pub(crate) const FULL_WIDTH: usize = 120;
/// A cell wider than this does not widen its column.
const MAX_COLUMN: usize = 40;
/// Wrapped text keeps at least this much room, however deep it is indented.
const MIN_ROOM: usize = 30;

/// Inert text, with its colours.
#[derive(Clone, Default)]
pub(super) struct Styled(String);

pub(super) fn styled(style: Style, text: impl ToString) -> Styled {
    Styled(format!("{style}{}{style:#}", inert::terminal(&text.to_string())))
}

pub(super) fn plain(text: impl ToString) -> Styled {
    styled(PLAIN, text)
}

impl Styled {
    /// Appends more text after a gap, unless there is none.
    pub(super) fn then(mut self, gap: &'static str, next: impl Into<Option<Self>>) -> Self {
        if let Some(Self(next)) = next.into() {
            if !self.0.is_empty() {
                self.0.push_str(gap);
            }
            self.0.push_str(&next);
        }
        self
    }
}

pub(super) struct Page {
    width: usize,
    text: String,
}

impl Page {
    pub(super) fn new(width: usize) -> Self {
        Self { width, text: String::new() }
    }

    /// One empty line, except at the top.
    pub(super) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub(super) fn line(&mut self, indent: usize, text: Styled) {
        self.hanging(" ".repeat(indent), &text.0);
    }

    /// A line that is never wrapped, so that it can be copied.
    pub(super) fn verbatim(&mut self, indent: usize, text: Styled) {
        self.push(&format!("{:indent$}{}", "", text.0));
    }

    /// Text that wraps beside its label.
    pub(super) fn labelled(&mut self, indent: usize, label: Styled, text: Styled) {
        self.hanging(format!("{:indent$}{} ", "", label.0), &text.0);
    }

    /// Aligned columns, of which the last wraps.
    pub(super) fn table<const COLUMNS: usize>(&mut self, indent: usize, rows: &[[Styled; COLUMNS]]) {
        aligned(indent, rows).for_each(|(lead, last)| self.hanging(lead, last));
    }

    /// Aligned columns, with one line a row.
    pub(super) fn unwrapped_table<const COLUMNS: usize>(&mut self, indent: usize, rows: &[[Styled; COLUMNS]]) {
        aligned(indent, rows).for_each(|(lead, last)| self.push(&(lead + last)));
    }

    fn hanging(&mut self, mut lead: String, text: &str) {
        let mut indent = display_width(&lead);
        if indent + MIN_ROOM > self.width && !lead.trim().is_empty() && indent + display_width(text) > self.width {
            self.push(&lead);
            indent = lead.len() - lead.trim_start().len() + 4;
            lead = " ".repeat(indent);
        }
        let options = textwrap::Options::new(self.width.saturating_sub(indent).max(MIN_ROOM))
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        for part in textwrap::wrap(text, options) {
            self.push(&(std::mem::replace(&mut lead, " ".repeat(indent)) + &part));
        }
    }

    /// Wrapping and joining can form a workflow command out of inert pieces; such a line loses its colours.
    fn push(&mut self, line: &str) {
        let visible = anstream::adapter::strip_str(line).to_string();
        let defused = inert::terminal(&visible);
        self.text.push_str(if defused == visible { line } else { &defused }.trim_end());
        self.text.push('\n');
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// For each row, all cells but the last padded to their columns, and then the last.
fn aligned<const COLUMNS: usize>(indent: usize, rows: &[[Styled; COLUMNS]]) -> impl Iterator<Item = (String, &str)> {
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter().map(|row| display_width(&row[column].0)).filter(|width| *width <= MAX_COLUMN).max().unwrap_or(0)
    });
    rows.iter().filter_map(|row| row.split_last()).map(move |(last, cells)| {
        let mut lead = " ".repeat(indent);
        for (Styled(cell), width) in cells.iter().zip(widths).filter(|(cell, width)| width + display_width(&cell.0) > 0)
        {
            lead += cell;
            lead += &" ".repeat(width.saturating_sub(display_width(cell)) + 2);
        }
        (lead, last.0.as_str())
    })
}
