//! How a command ends: the documented exit codes, and the failures that map to them.

/// The process exit code. When several apply, the first of 2, 4, 1, 3 wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Passed,
    /// A letter, the coverage or a change since the baseline fails the gate.
    GateFailed,
    /// The command line or the configuration is wrong.
    Usage,
    /// Nothing was graded, or a server was not tested as asked.
    NothingGraded,
    /// A server or the harness failed.
    Broken,
    Signal(u8),
}

impl Exit {
    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::GateFailed => 1,
            Self::Usage => 2,
            Self::NothingGraded => 3,
            Self::Broken => 4,
            Self::Signal(number) => 128 + number,
        }
    }
}

/// Why a command could not do its job.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The user can fix it; the text names the cause and the fix.
    #[error("{0}")]
    Usage(String),
    #[error("{0:#}")]
    Harness(#[from] anyhow::Error),
    #[error("interrupted")]
    Signal(u8),
}

impl Failure {
    pub(crate) fn exit(&self) -> Exit {
        match self {
            Self::Usage(_) => Exit::Usage,
            Self::Harness(_) => Exit::Broken,
            Self::Signal(number) => Exit::Signal(*number),
        }
    }
}
