//! Markdown blocks. What they are given must be inert already, through [`prose`] or [`code`].

use crate::phrase;
use crate::render::{inert, wording};

pub(super) fn prose(text: &str) -> String {
    inert::markdown(&wording::clip(text))
}

pub(super) fn code(text: &str) -> String {
    inert::markdown_code(&wording::clip(text))
}

/// Several lines in one table cell or list entry.
pub(super) fn stacked(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("<br>")
}

#[derive(Default)]
pub(super) struct Document(String);

impl Document {
    pub(super) fn block(&mut self, markdown: impl AsRef<str>) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.0.push_str(markdown.as_ref().trim_end());
        self.0.push('\n');
    }

    pub(super) fn list(&mut self, entries: impl ExactSizeIterator<Item = String>, limit: usize, noun: &str) {
        let list: String = at_most(entries, limit, noun).map(|entry| format!("- {entry}\n")).collect();
        if !list.is_empty() {
            self.block(list);
        }
    }

    pub(super) fn quotes(&mut self, entries: impl ExactSizeIterator<Item = String>, limit: usize, noun: &str) {
        at_most(entries, limit, noun).for_each(|entry| self.block(format!("> {entry}")));
    }

    pub(super) fn table(&mut self, header: &[&str], rows: impl Iterator<Item = Vec<String>>) {
        let mut table = format!("| {} |\n|{}\n", header.join(" | "), "---|".repeat(header.len()));
        for row in rows {
            let cells: Vec<_> = row.iter().map(|cell| inert::markdown_cell(cell)).collect();
            table += &format!("| {} |\n", cells.join(" | "));
        }
        self.block(table);
    }

    /// The title is HTML, where Markdown's escapes do not work, so it must hold no text from outside.
    pub(super) fn folded(&mut self, title: &str, content: impl FnOnce(&mut Self)) {
        self.block(format!("<details><summary>{title}</summary>"));
        content(self);
        self.block("</details>");
    }

    pub(super) fn finish(self) -> String {
        self.0
    }
}

/// The first `limit` entries, then a count of the rest.
fn at_most(entries: impl ExactSizeIterator<Item = String>, limit: usize, noun: &str) -> impl Iterator<Item = String> {
    let hidden = entries.len().saturating_sub(limit);
    entries.take(limit).chain((hidden > 0).then(|| format!("{} not shown", phrase::count(hidden, noun))))
}
