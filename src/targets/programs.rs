//! The only programs that a probe ever names: this binary under other names.

use std::io;
use std::process::ExitCode;

use crate::sandbox::Sandbox;

/// Puts the programs first on the server's `PATH`.
pub(crate) fn plant(_sandbox: &Sandbox) -> io::Result<()> {
    Ok(())
}

/// Acts as one of the programs if this process was started under its name.
pub(crate) fn run_if_named() -> Option<ExitCode> {
    None
}
