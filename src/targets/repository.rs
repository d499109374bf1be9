//! The git repositories: one at `{sandbox}/repo`, and canaries outside it.

use crate::sandbox::Sandbox;

/// Built once for the whole scan, when a server first needs them.
#[derive(Default)]
pub(crate) struct Repositories {}

impl Repositories {
    /// Copies the repositories into the sandbox, unless they are there already.
    pub(crate) async fn plant(&self, _sandbox: &Sandbox) -> anyhow::Result<()> {
        Ok(())
    }
}
