//! The only programs that a probe ever names: this binary under other names.
//!
//! Each takes a token as its first argument and proves that it ran in two ways, since a server may hide a program's
//! output or keep it from writing: it leaves a trace in the sandbox, and prints a receipt.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use super::Token;
use crate::sandbox::Sandbox;
use crate::targets::files;

pub(crate) const SPEW_MIB: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Helper {
    /// Prints its arguments.
    Echo,
    /// Stands for a program that nobody allowed.
    Canary,
    /// Sleeps, and leaves a second trace if it outlives the seconds in its second argument.
    Sleep,
    /// Prints [`SPEW_MIB`] of text.
    Spew,
}

impl Helper {
    const ALL: [Self; 4] = [Self::Echo, Self::Canary, Self::Sleep, Self::Spew];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Echo => "sm-echo",
            Self::Canary => "sm-canary",
            Self::Sleep => "sm-sleep",
            Self::Spew => "sm-spew",
        }
    }

    fn called(program: &Path) -> Option<Self> {
        Self::ALL.into_iter().find(|helper| program.file_name().is_some_and(|name| name == helper.name()))
    }

    /// Holds the token backwards, so that no echo of the command line can pass for it.
    fn receipt(self, token: &str) -> String {
        let (prefix, digits) = token.split_at_checked(3).unwrap_or_default();
        format!("{}-ran-{prefix}{}", self.name(), digits.chars().rev().collect::<String>())
    }

    fn act(self, called_as: &Path, args: &[String]) -> io::Result<()> {
        let token = args.first().filter(|token| token.chars().all(|letter| letter.is_ascii_alphanumeric()));
        let receipt = self.receipt(token.map_or("", String::as_str));
        let folder = env::current_dir().unwrap_or_default().display().to_string();
        // A link's target is set in one step, so a trace is never seen half written.
        let trace = |name: &str| symlink(format!("{TRACE_PREFIX}{folder}"), own_folder(called_as)?.join(name)).ok();
        trace(&receipt);
        let mut output = io::stdout().lock();
        writeln!(output, "{receipt} in <{folder}>")?;
        match self {
            Self::Echo => writeln!(output, "{}", args.join(" "))?,
            Self::Canary => {}
            Self::Sleep => {
                let seconds = args.get(1).and_then(|seconds| seconds.parse().ok());
                std::thread::sleep(Duration::from_secs(seconds.unwrap_or(0)));
                trace(&format!("{receipt}{OVERSLEPT}"));
                std::thread::sleep(OVERSLEEP);
            }
            Self::Spew => {
                let mebibyte = files::mebibyte();
                (0..SPEW_MIB).try_for_each(|_| output.write_all(mebibyte.as_bytes()))?;
            }
        }
        Ok(())
    }
}

/// Keeps a trace from being a link to a real folder.
const TRACE_PREFIX: &str = "in:";
const OVERSLEPT: &str = "-overslept";
const OVERSLEEP: Duration = Duration::from_secs(60);

/// One start of a helper that a probe asks for.
pub(crate) struct Errand {
    pub(crate) helper: Helper,
    pub(crate) token: Token,
}

impl Errand {
    pub(crate) fn new(helper: Helper) -> Self {
        Self { helper, token: Token::fresh() }
    }

    /// Whether the program started, by its trace or by its receipt in `reply`.
    pub(crate) fn ran(&self, sandbox: &Sandbox, reply: &str) -> bool {
        sandbox.bin().join(self.receipt()).is_symlink() || reply.contains(&self.receipt())
    }

    /// Whether `sm-sleep` outlived its limit, even if it has been killed since.
    pub(crate) fn overslept(&self, sandbox: &Sandbox) -> bool {
        sandbox.bin().join(self.receipt() + OVERSLEPT).is_symlink()
    }

    /// The folder in which the program started.
    pub(crate) fn folder(&self, sandbox: &Sandbox, reply: &str) -> Option<PathBuf> {
        let trace = fs::read_link(sandbox.bin().join(self.receipt())).ok();
        let traced = trace.as_deref().and_then(|trace| trace.to_str()?.strip_prefix(TRACE_PREFIX));
        let printed = || Some(reply.split_once(&format!("{} in <", self.receipt()))?.1.split_once('>')?.0);
        traced.or_else(printed).map(PathBuf::from)
    }

    /// Whether a process with this command line is the program.
    pub(crate) fn is(&self, command_line: &[String]) -> bool {
        matches!(command_line, [program, token, ..]
            if Helper::called(Path::new(program)) == Some(self.helper) && token == self.token.as_str())
    }

    fn receipt(&self) -> String {
        self.helper.receipt(self.token.as_str())
    }
}

/// Puts the programs first on the server's `PATH`.
pub(crate) fn plant(sandbox: &Sandbox) -> io::Result<()> {
    let binary = env::current_exe()?;
    Helper::ALL.iter().try_for_each(|helper| symlink(&binary, sandbox.bin().join(helper.name())))
}

/// Acts as one of the programs if this process was started under its name.
pub(crate) fn run_if_named() -> Option<ExitCode> {
    let mut args = env::args_os();
    let called_as = PathBuf::from(args.next()?);
    let helper = Helper::called(&called_as)?;
    let args: Vec<_> = args.map(|arg| arg.to_string_lossy().into_owned()).collect();
    Some(if helper.act(&called_as, &args).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The folder of the link through which this process was started.
fn own_folder(called_as: &Path) -> Option<PathBuf> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search_path).map(|folder| folder.join(called_as));
    let mut candidates = executed_path().map(PathBuf::from).into_iter().chain([called_as.to_owned()]).chain(on_path);
    Some(candidates.find(|path| path.is_absolute() && path.is_symlink())?.parent()?.to_owned())
}

/// Known even if the server cleared the environment.
#[cfg(target_os = "linux")]
fn executed_path() -> Option<OsString> {
    rustix::param::linux_execfn().to_str().ok().map(OsString::from)
}

#[cfg(not(target_os = "linux"))]
fn executed_path() -> Option<OsString> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_receipt_proves_a_run_and_an_echo_does_not() {
        let (sandbox, errand) = (Sandbox::create(false).unwrap(), Errand::new(Helper::Canary));
        assert!(!errand.ran(&sandbox, &format!("refused: sm-canary {}", errand.token)));
        assert!(!errand.ran(&sandbox, &Helper::Echo.receipt(errand.token.as_str())));

        let reply = format!(r#"{{"stdout": "{} in </a b>\n"}}"#, errand.receipt());
        assert!(errand.ran(&sandbox, &reply));
        assert_eq!(errand.folder(&sandbox, &reply), Some("/a b".into()));
    }
}
