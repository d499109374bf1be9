//! The table of servers and their letters.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Detail;
use super::document::{Document, code};
use crate::phrase;
use crate::record::{Coverage, Letter, Pack, PackId, PackStatus, Record, Run, RunStatus};
use crate::render::wording;

pub(super) fn write(document: &mut Document, record: &Record, detail: Detail) {
    if record.runs.is_empty() {
        return;
    }
    let packs = record.runs.iter().flat_map(|run| &run.packs);
    let columns: BTreeSet<PackId> = packs.filter(|pack| pack.status != PackStatus::Na).map(|pack| pack.id).collect();
    let blamed: HashSet<&String> = record.gate.reasons.iter().filter_map(|reason| reason.server.as_ref()).collect();
    let mut runs: Vec<&Run> = record.runs.iter().collect();
    let hidden = runs.len().saturating_sub(detail.servers);
    if hidden > 0 {
        runs.sort_by_key(|run| !blamed.contains(&run.name));
        runs.truncate(detail.servers);
    }

    let mut header = vec!["Server"];
    header.extend(columns.iter().map(|pack| pack.as_str()));
    header.extend(["Flaws", "Tools tested"]);
    // Two more columns make every row wrap, so what all servers share is said once.
    let setups: BTreeSet<_> = record.runs.iter().filter_map(setup).collect();
    let setups_differ = setups.len() > 1;
    header.extend(["Config", "Sandbox"].into_iter().filter(|_| setups_differ));
    let mut flaws: HashMap<&String, usize> = HashMap::new();
    for flaw in record.flaws().iter().filter(|flaw| flaw.is_open()) {
        *flaws.entry(&flaw.lead.run.name).or_default() += 1;
    }
    let rows = runs.into_iter().map(|run| {
        let mut cells = row(run, &columns, blamed.contains(&run.name), flaws.get(&run.name).copied().unwrap_or(0));
        if setups_differ {
            cells.extend(setup(run).unwrap_or_else(|| ["–".to_owned(), "–".to_owned()]));
        }
        cells
    });
    document.table(&header, rows);
    if let Some([config, sandbox]) = setups.first().filter(|_| !setups_differ) {
        document.block(format!("Config: {config}. Sandbox: {sandbox}."));
    }
    if hidden > 0 {
        document.block(format!("{} not shown; those that fail the gate come first.", phrase::count(hidden, "server")));
    }
    if record.runs.iter().flat_map(|run| &run.packs).any(|pack| pack.grade.as_ref().is_some_and(|it| it.provisional)) {
        document.block("\\* Provisional: a critical check is inconclusive.");
    }
}

fn was_reached(run: &Run) -> bool {
    run.status == RunStatus::Ok || !run.packs.is_empty()
}

fn setup(run: &Run) -> Option<[String; 2]> {
    was_reached(run).then(|| [wording::config_label(run).to_owned(), wording::sandbox_label(&run.sandbox)])
}

fn row(run: &Run, columns: &BTreeSet<PackId>, fails_gate: bool, flaws: usize) -> Vec<String> {
    let caveat = wording::caveat(run);
    let is_low = run.lowest_grade().is_some_and(|grade| grade.letter < Letter::B);
    let icon = match (fails_gate, caveat.is_some() || is_low || flaws > 0 || !run.warnings.is_empty()) {
        (true, _) => "❌",
        (false, true) => "⚠️",
        (false, false) => "✅",
    };
    let caveat = caveat.map(|caveat| format!(" ({caveat})")).unwrap_or_default();
    let mut cells = vec![format!("{icon} {}{caveat}", code(&run.name))];
    cells.extend(columns.iter().map(|id| run.packs.iter().find(|pack| pack.id == *id).map_or("–".to_owned(), letter)));
    if was_reached(run) {
        let Coverage { tools, tested } = run.tool_coverage();
        cells.extend([flaws.to_string(), format!("{tested} of {tools}")]);
    } else {
        cells.extend(["–".to_owned(), "none".to_owned()]);
    }
    cells
}

fn letter(pack: &Pack) -> String {
    let rating = wording::rating(pack).replace('*', "\\*");
    if pack.grade.as_ref().is_some_and(|grade| grade.letter <= Letter::D) { format!("**{rating}**") } else { rating }
}
