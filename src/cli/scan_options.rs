//! The flags that say how to start servers, shared by every command that starts one.

use crate::config::Plan;
use crate::exit::Failure;
use crate::scan::Survey;

#[derive(clap::Args)]
pub(super) struct ScanOptions {}

impl ScanOptions {
    /// Starts each server, lists and classifies its tools, and calls nothing.
    pub(super) async fn survey(&self, plan: Plan) -> Result<Vec<Survey>, Failure> {
        todo!()
    }
}
