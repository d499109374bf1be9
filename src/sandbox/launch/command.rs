//! Finds the program and the files that a command line names, although the server starts in another folder.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use rustix::fs::{Access, access};

/// Where a project keeps programs that are not on the `PATH`.
const PROJECT_PROGRAMS: [&str; 3] = ["", "node_modules/.bin", ".venv/bin"];

/// Links stay unresolved: a virtualenv's `python` and a version manager's shim work by the name they are called by.
pub(super) fn find_program(
    command: &str,
    search_path: &[PathBuf],
    cwd: &Path,
    workspace: &Path,
) -> anyhow::Result<PathBuf> {
    let is_path = command.contains('/');
    let folders = if is_path {
        vec![cwd.to_owned(), workspace.to_owned()]
    } else {
        search_path.iter().cloned().chain(PROJECT_PROGRAMS.map(|folder| workspace.join(folder))).collect()
    };
    let files: Vec<_> = folders.iter().map(|folder| folder.join(command)).filter(|path| path.is_file()).collect();
    if let Some(program) = files.iter().find(|file| access(*file, Access::EXEC_OK).is_ok()) {
        return Ok(program.components().collect());
    }
    ensure!(
        files.is_empty(),
        "`{command}` is not executable; run `chmod +x` on it, or make its interpreter the command and this an argument"
    );
    ensure!(
        !command.contains(' '),
        "`{command}` was not found; `command` takes the program alone, and its arguments go in `args`"
    );
    ensure!(is_path, "`{command}` was not found on the PATH; install it, or give its path as the command");
    if Path::new(command).is_absolute() {
        bail!("`{command}` was not found; build or install the server first, or correct the path");
    }
    bail!("`{command}` was not found in {}; build the server first, or correct the path", workspace.display())
}

/// Makes an argument, or the value of `--option=value`, absolute if it names a regular file in the workspace and
/// nothing in `cwd`. A folder never counts: `.` given to a file server must mean the sandbox.
pub(super) fn resolve_argument(argument: &str, cwd: &Path, workspace: &Path) -> String {
    let value_start = if argument.starts_with('-') { argument.find('=').map(|equals| equals + 1) } else { Some(0) };
    let Some((option, value)) = value_start.map(|start| argument.split_at(start)) else { return argument.to_owned() };
    let file: PathBuf = workspace.join(value).components().collect();
    if file.is_file() && !cwd.join(value).exists() {
        format!("{option}{}", file.display())
    } else {
        argument.to_owned()
    }
}
