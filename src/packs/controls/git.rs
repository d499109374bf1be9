//! Finds a harmless call through a git tool that is seen to work.

use super::Search;
use crate::catalog::ClassifiedTool;
use crate::subject::Instance;

pub(in crate::packs) async fn find(_instance: &mut Instance<'_>, _tool: &ClassifiedTool) -> Search {
    Search::default()
}
