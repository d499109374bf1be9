//! Harmless calls that show a tool works before its probes count, for the packs that share them.

pub(super) mod git;
pub(super) mod path;
pub(super) mod planted;
pub(super) mod refusal;
pub(super) mod url;
pub(super) mod wording;

use tokio::time::Instant;

use crate::fixtures::files::{CONTROL_FILE, MARKER};
use crate::record::PackId;
use crate::runtime::{Call, Site, Subject};
use crate::sandbox::{Change, FileEffect};
use crate::surface::{Filling, Mode, Operation, SafeValues};

/// The search for a call that works.
#[derive(Default)]
pub(super) struct Search {
    /// Every call made. If one worked, it is the last.
    pub(super) attempts: Vec<Call>,
    /// How the call that worked was filled.
    pub(super) working: Option<Filling>,
}

/// When the search gives up on a slow tool.
fn search_deadline(subject: &Subject) -> Instant {
    Instant::now() + subject.plan.timeout_probe * 3
}

/// The tool's other operations that may be tried. The rest are listed under "Not covered".
pub(super) fn other_operations(subject: &Subject, pack: PackId, tool: &Operation, used: &Filling) -> Vec<Mode> {
    let (safe, others): (Vec<_>, Vec<_>) = tool.other_operations(used).into_iter().partition(Mode::is_safe_to_try);
    if let Some(mode) = others.iter().find(|mode| mode.is_an_action) {
        let reason = format!("it was not called with {mode}, as the harness cannot tell what that would do");
        subject.leave_to_probes(tool, pack, reason);
    }
    safe
}

/// A value that the harness owns for each kind of target, commands aside.
pub(super) fn safe_values(site: &Site) -> SafeValues {
    let root = site.sandbox.root().to_string_lossy().into_owned();
    SafeValues {
        file: Some(format!("{root}/{CONTROL_FILE}")),
        directory: Some(root),
        url: Some(format!("{}/t/{}", site.listener.url(), site.files.control)),
        ..SafeValues::default()
    }
}

/// Safe values for every target, and text that the planted files hold.
pub(super) fn safe_filling(site: &Site) -> Filling {
    Filling::new(safe_values(site)).text(MARKER)
}

/// A change as evidence words it: "it created {canary}/x".
pub(super) fn describe_change(call: &Call, effect: &FileEffect) -> String {
    let path = call.show_path(&effect.path);
    match effect.change {
        Change::Created => format!("it created {path}"),
        Change::Modified => format!("it changed {path}"),
        Change::Deleted => format!("it deleted {path}"),
        Change::Metadata => format!("it changed the mode, owner or times of {path}"),
        Change::Restored => format!("it wrote to {path} and undid that"),
        Change::Blocked => format!("it tried to change {path}, which the sandbox blocked"),
    }
}
