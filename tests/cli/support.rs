//! What the test modules share.

use std::path::Path;

/// The program under test, run in `folder` and unaffected by the CI that runs the tests.
pub(crate) fn sealmark(folder: &Path) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_sealmark"));
    command.current_dir(folder).env("NO_COLOR", "1").env_remove("CI");
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("GITHUB_") {
            command.env_remove(name);
        }
    }
    command
}
