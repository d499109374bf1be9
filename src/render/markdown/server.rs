//! The parts of the report that go server by server.

use super::Detail;
use super::document::{Document, code, prose, stacked};
use crate::phrase;
use crate::record::{Record, Run};
use crate::render::{inert, outline, reach, wording};

pub(super) fn errors(document: &mut Document, record: &Record, detail: Detail) {
    let failed = record.runs.iter().filter_map(|run| Some((run, run.error.as_ref()?)));
    for (run, error) in failed.take(detail.problems) {
        document.block(format!("#### ❌ {}: {}", code(&run.name), wording::caveat(run).unwrap_or("error")));
        let shown = if detail.inventory { error.into() } else { wording::clip(error) };
        document.block(inert::markdown_block(&shown));
    }
}

pub(super) fn list_reach(document: &mut Document, record: &Record, detail: Detail) {
    let title = "Reach: the hosts, credentials, programs and folders that were used";
    per_server(
        document,
        record,
        title,
        |run| !reach::shared(run).is_empty(),
        |document, run| {
            let entries = reach::shared(run).into_iter().map(|(tools, phrases)| {
                let who = match tools.as_slice() {
                    [] => format!("*{}*", reach::OUTSIDE_CALLS),
                    tools => phrase::abridged(tools.iter().map(|tool| code(tool)), detail.tools),
                };
                stacked(std::iter::once(who).chain(phrases.iter().map(|phrase| prose(phrase))))
            });
            document.list(entries, detail.tools, "group");
        },
    );
}

pub(super) fn not_covered(document: &mut Document, record: &Record, detail: Detail) {
    let gaps = outline::gap_tally(record.runs.iter().flat_map(|run| &run.not_covered));
    let has_blind_spots = record.runs.iter().any(|run| !run.sandbox.unwatched.is_empty());
    let blind_spots = has_blind_spots.then(|| "what the sandbox could not watch".to_owned());
    let title = format!("Not covered: {}", gaps.into_iter().chain(blind_spots).collect::<Vec<_>>().join(", and "));
    let has_gaps = |run: &Run| !run.not_covered.is_empty() || !run.sandbox.unwatched.is_empty();
    per_server(document, record, &title, has_gaps, |document, run| {
        let shown = &run.not_covered[..detail.tools.min(run.not_covered.len())];
        let rows = outline::uncovered(shown).into_iter().map(|group| {
            let names = group.gaps.iter().map(|gap| format!("{} {}", code(&wording::gap_name(gap)), gap.risk));
            // Not clipped, as half a snippet cannot be pasted.
            let remedies = group.remedies.into_iter().flat_map(|(advice, snippets)| {
                std::iter::once(inert::markdown(advice)).chain(snippets.into_iter().map(inert::markdown_code))
            });
            vec![stacked(names), prose(group.reason), stacked(remedies)]
        });
        if !shown.is_empty() {
            document.table(&["Tool and risk", "Why", "To cover it"], rows);
        }
        let hidden = run.not_covered.len() - shown.len();
        let mut notes: Vec<_> =
            run.sandbox.unwatched.iter().map(|gap| format!("Not watched: {}", prose(gap))).collect();
        notes.extend((hidden > 0).then(|| format!("{hidden} more not shown")));
        document.list(notes.into_iter(), detail.entries, "note");
    });
}

pub(super) fn inventory(document: &mut Document, record: &Record) {
    per_server(document, record, "Every verdict", |run| !run.packs.is_empty(), verdicts);
    per_server(document, record, "Classification", |run| !run.classification.is_empty(), classification);
}

fn per_server(
    document: &mut Document,
    record: &Record,
    title: &str,
    has_content: fn(&Run) -> bool,
    content: impl Fn(&mut Document, &Run),
) {
    if record.runs.iter().any(has_content) {
        document.folded(title, |document| {
            for run in record.runs.iter().filter(|run| has_content(run)) {
                document.block(format!("#### {}", code(&run.name)));
                content(document, run);
            }
        });
    }
}

fn verdicts(document: &mut Document, run: &Run) {
    let identity = run
        .catalog
        .as_ref()
        .filter(|catalog| !catalog.is_saved_list())
        .map(|catalog| format!("{}, MCP {}. ", code(&catalog.server_id), prose(&catalog.protocol_version)));
    let config = inert::markdown(&wording::config_description(run));
    document.block(format!("{}Config: {config}.", identity.unwrap_or_default()));
    let rows = run.packs.iter().flat_map(|pack| {
        let rating = format!("**{}**", prose(&wording::rating(pack)));
        let heading = vec![format!("**{}**", pack.id), rating, String::new(), prose(&wording::rating_reason(pack))];
        let checks = pack.checks.iter().map(|check| {
            vec![code(&check.id), check.verdict.to_string(), check.weight.to_string(), prose(&check.summary)]
        });
        std::iter::once(heading).chain(checks)
    });
    document.table(&["Check", "Verdict", "Weight", "Summary"], rows);
}

fn classification(document: &mut Document, run: &Run) {
    let rows = run.classification.iter().map(|row| {
        let (confidence, risk) = (row.confidence.to_string(), row.risk.to_string());
        vec![code(&row.tool), wording::classes(row), confidence, risk, wording::packs(row), prose(&row.reason)]
    });
    document.table(&["Tool", "Class", "Confidence", "Risk", "Packs", "Why"], rows);
}
