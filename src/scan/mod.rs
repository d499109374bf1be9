//! Schedules servers and packs and builds each run. It formats nothing.

use crate::catalog::ClassifiedTool;
use crate::record::Run;

/// What starting a server and listing its tools showed.
pub(crate) struct Survey {
    /// Has the status, sandbox tier, classification and "Not covered" list, but no verdicts.
    pub(crate) run: Run,
    pub(crate) tools: Vec<ClassifiedTool>,
}
