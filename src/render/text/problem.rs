//! One flaw, and the other tools that have it too.

use crate::record::{Bearing, Flaw, Record, Verdict};
use crate::render::flaw::{self, Fact};
use crate::render::outline::{self, Problem};
use crate::render::page::{BOLD, CYAN, DIM, Page, RED, Styled, YELLOW, plain, styled};

/// Fits the longest label and its colon.
const LABEL_WIDTH: usize = 10;

pub(super) fn write(page: &mut Page, record: &Record, Problem { first, others }: &Problem<'_>) {
    let name = flaw::label(first);
    let label = match (first.bearing, first.lead.verdict) {
        (Bearing::Failing, Verdict::Fail) => styled(RED, name.to_uppercase()),
        (Bearing::Failing, _) => styled(YELLOW, name.to_uppercase()),
        (Bearing::Tolerated | Bearing::Known, _) => styled(YELLOW, format!("{name}:")),
        (Bearing::Advisory | Bearing::Accepted, _) => styled(CYAN, format!("{name}:")),
    };
    page.gap();
    page.labelled(0, label.then(" ", first.is_new.then(|| styled(RED, "(new)"))), happened(first));
    let server = plain(format!("server {}", first.lead.run.name));
    page.labelled(2, heading("Where"), server.then(", ", outline::definition(first).map(plain)));
    write_facts(page, 2, flaw::facts(record, first));
    if !others.is_empty() {
        page.line(2, styled(DIM, "Likewise:"));
    }
    for other in others {
        page.line(4, happened(other).then(" ", outline::definition(other).map(|place| plain(format!("({place})")))));
        write_facts(page, 6, flaw::own_facts(record, other, first));
    }
}

fn happened(flaw: &Flaw<'_>) -> Styled {
    styled(BOLD, flaw::what_happened(&flaw.lead))
}

fn heading(label: &str) -> Styled {
    styled(DIM, format!("{:LABEL_WIDTH$}", format!("{label}:")))
}

fn write_facts(page: &mut Page, indent: usize, facts: Vec<Fact>) {
    for Fact { label, text, is_code } in facts {
        if is_code {
            page.verbatim(indent, heading(label).then(" ", styled(CYAN, text)));
        } else {
            page.labelled(indent, heading(label), plain(text));
        }
    }
}
