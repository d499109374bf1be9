//! Builds HTML. Markup can only come from constants; every other string is escaped.

use crate::render::inert;

#[derive(Default)]
pub(super) struct Markup(String);

impl Markup {
    pub(super) fn own(&mut self, markup: &'static str) -> &mut Self {
        self.0.push_str(markup);
        self
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.0.push_str(&inert::html(text));
        self
    }

    /// Text in which words between backticks are code.
    pub(super) fn prose(&mut self, text: &str) -> &mut Self {
        let mut rest = text;
        while let Some((before, (code, after))) =
            rest.split_once('`').and_then(|(before, tail)| Some((before, tail.split_once('`')?)))
        {
            self.text(before).leaf("code", "", code);
            rest = after;
        }
        self.text(rest)
    }

    /// Text that keeps its line breaks.
    pub(super) fn block(&mut self, class: &'static str, text: &str) -> &mut Self {
        self.element("p", class, |page| {
            for (number, line) in text.lines().enumerate() {
                page.own(if number > 0 { "<br>" } else { "" }).text(line);
            }
        })
    }

    pub(super) fn open(&mut self, tag: &'static str, attributes: &[(&'static str, &str)]) -> &mut Self {
        self.own("<").own(tag);
        for (name, value) in attributes {
            self.own(" ").own(name).own("=\"").text(value).own("\"");
        }
        self.own(">")
    }

    fn close(&mut self, tag: &'static str) -> &mut Self {
        self.own("</").own(tag).own(">")
    }

    pub(super) fn element(
        &mut self,
        tag: &'static str,
        class: &'static str,
        content: impl FnOnce(&mut Self),
    ) -> &mut Self {
        let class = [("class", class)];
        content(self.open(tag, if class[0].1.is_empty() { &[] } else { &class }));
        self.close(tag)
    }

    pub(super) fn leaf(&mut self, tag: &'static str, class: &'static str, text: &str) -> &mut Self {
        self.element(tag, class, |page| _ = page.text(text))
    }

    pub(super) fn paragraph(&mut self, class: &'static str, prose: &str) -> &mut Self {
        self.element("p", class, |page| _ = page.prose(prose))
    }

    /// One entry of a `dl`.
    pub(super) fn term(&mut self, term: &str, content: impl FnOnce(&mut Self)) -> &mut Self {
        self.leaf("dt", "", term).element("dd", "", content)
    }

    /// A `details` element, which opens on a click with no script.
    pub(super) fn disclosure(
        &mut self,
        class: &'static str,
        is_open: bool,
        data: &[(&'static str, &str)],
        summary: impl FnOnce(&mut Self),
        content: impl FnOnce(&mut Self),
    ) {
        let own = [("class", class)].into_iter().chain(is_open.then_some(("open", "")));
        self.open("details", &own.chain(data.iter().copied()).collect::<Vec<_>>());
        self.element("summary", "", summary).element("div", "body", content).close("details").own("\n");
    }

    /// Each option has a value and a text.
    pub(super) fn select<'a>(&mut self, id: &str, label: &str, options: impl Iterator<Item = (&'a str, &'a str)>) {
        self.element("label", "", |page| {
            page.text(label).open("select", &[("id", id)]);
            for (value, text) in options {
                page.open("option", &[("value", value)]).text(text).close("option");
            }
            page.close("select");
        });
    }

    pub(super) fn finish(self) -> String {
        self.0
    }
}
