//! What `doctor` says about this machine, and about each server: whether it starts, how it is confined, and what a scan would reach.

use super::{inert, not_covered_text, wording};
use crate::phrase::count;
use crate::record::{PackId, PackStatus, Run, RunStatus, SandboxTier};

/// Ready to print. `no_seal` is why the seal's proof failed.
pub(crate) fn machine_diagnosis(tier: &SandboxTier, no_seal: Option<&str>) -> String {
    let seal = match no_seal {
        None => "This machine can seal a server, as --explore needs: the seal held in a test.".to_owned(),
        Some(reason) => {
            format!("This machine cannot seal a server, so --explore will not run: {}.", inert::terminal(reason))
        }
    };
    format!("This machine's sandbox: {}\n{seal}\n", wording::sandbox_label(tier))
}

/// Ready to print.
pub(crate) fn diagnosis(run: &Run) -> String {
    let name = inert::terminal(&run.name);
    if run.status != RunStatus::Ok {
        let error = inert::terminal_lines(run.error.as_deref().unwrap_or("it was interrupted"));
        return format!("{name}: cannot be scanned\n{}\n", textwrap::indent(&error, "  "));
    }
    let mut rows = vec![("Sandbox", wording::sandbox_label(&run.sandbox))];
    if !run.config.standard {
        rows.push(("Settings", wording::config_description(run)));
    }
    rows.extend(run.unexplored.clone().map(|reason| ("Not explored", reason)));
    let (skipped, running): (Vec<_>, Vec<_>) = run.packs.iter().partition(|pack| pack.status == PackStatus::Na);
    let running: Vec<_> = running.iter().map(|pack| reach(run, pack.id)).collect();
    rows.push(("Would run", running.join(", ")));
    for (index, pack) in skipped.iter().enumerate() {
        let reason = pack.reason.as_deref().unwrap_or_default();
        rows.push((if index == 0 { "Would not run" } else { "" }, format!("{}: {reason}", pack.id)));
    }
    let is_new = |warning: &&String| skipped.iter().all(|pack| pack.reason.as_ref() != Some(warning));
    rows.extend(run.warnings.iter().filter(is_new).map(|warning| ("Warning", warning.clone())));

    let mut text = format!("{name}: starts and lists {}\n", count(run.classification.len(), "tool"));
    for (label, value) in rows {
        text += &format!("  {label:<14} {}\n", inert::terminal(&value));
    }
    let gaps = not_covered_text(&run.not_covered, &run.sandbox.unwatched);
    if !gaps.is_empty() {
        text += &format!("\n{}", textwrap::indent(gaps.trim_start_matches('\n'), "  "));
    }
    text
}

fn reach(run: &Run, pack: PackId) -> String {
    match run.classification.iter().filter(|row| row.packs.contains(&pack)).count() {
        0 => pack.to_string(),
        tools => format!("{pack} ({})", count(tools, "tool")),
    }
}
