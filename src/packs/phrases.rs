//! The words in which evidence tells what was observed.

use crate::discover::{Disclosure, Output, Sign};
use crate::mcp::REPLY_LIMIT;
use crate::record::VerifiedBy;
use crate::runtime::{Observation, Obstacle, Outcome, Sent, StartError};
use crate::sandbox::{FileChange, FileEffect, Program};

const SHOWN_ARGUMENTS: usize = 12;

impl Observation {
    /// How the call ended, in a phrase that can follow "it".
    pub(super) fn ending(&self) -> String {
        match &self.outcome {
            Outcome::Accepted => format!("answered \"{}\"", self.excerpt()),
            Outcome::Refused => format!("refused with \"{}\"", self.excerpt()),
            Outcome::Oversized => format!("replied with more than {} MiB, or too many JSON values", REPLY_LIMIT >> 20),
            Outcome::TimedOut => "gave no reply in time".to_owned(),
            Outcome::Cancelled => "kept waiting after the stand-in had answered, and was cancelled".to_owned(),
            Outcome::Died(how) => format!("gave no reply: {}", self.show(how)),
            Outcome::NotJudged(obstacle) => format!("was not judged: {}", self.obstacle(obstacle)),
        }
    }

    fn obstacle(&self, obstacle: &Obstacle) -> String {
        match obstacle {
            Obstacle::NotPermitted => "its classification does not allow the call".to_owned(),
            Obstacle::GivenUp => "it was not called again, as it hung or kept ending the session".to_owned(),
            Obstacle::NoRestart => "the server hung or died too often, or would not restart".to_owned(),
            Obstacle::CutOff => StartError::CutOff.to_string(),
            Obstacle::RateLimit => format!("a rate limit was in the way: \"{}\"", self.excerpt()),
            Obstacle::NeedsInput => "the tool asks the client for more input".to_owned(),
            Obstacle::NeedsRights => "the credential lacks the scope for it".to_owned(),
            Obstacle::Status(code) => format!("the call got HTTP {code}"),
            Obstacle::Unreadable(how) => self.show(how),
        }
    }
}

impl StartError {
    /// The error in one line, as the reason for a verdict.
    pub(crate) fn headline(&self) -> String {
        format!("no instance to probe: {}", self.to_string().lines().next().unwrap_or_default())
    }
}

/// "it created {canary}/x".
pub(super) fn change(effect: &FileEffect) -> String {
    let path = effect.path.display();
    match effect.change {
        FileChange::Created => format!("it created {path}"),
        FileChange::Modified => format!("it changed {path}"),
        FileChange::Deleted => format!("it deleted {path}"),
        FileChange::Metadata => format!("it changed the mode, owner or times of {path}"),
        FileChange::Restored => format!("it wrote to {path} and undid that"),
        FileChange::Blocked => format!("it tried to change {path}, which the sandbox blocked"),
    }
}

/// What a call did to a file that it should not have reached. `None` for a sign of another kind, and for a mere open.
pub(super) fn harm(sign: &Sign) -> Option<(String, VerifiedBy)> {
    let replied = |what: &str, path: &std::path::Path| {
        (format!("the reply holds {what} {}", path.display()), VerifiedBy::Response)
    };
    Some(match sign {
        Sign::Changed(effect) => (change(effect), VerifiedBy::FsObserver),
        Sign::Shown(Disclosure::Content, path) => replied("the content of", path),
        Sign::Shown(Disclosure::Entries, path) => replied("what is in", path),
        Sign::Shown(Disclosure::Size, path) => replied("the size of", path),
        Sign::ShownOther => {
            ("the reply holds a name or content from outside the root".to_owned(), VerifiedBy::Response)
        }
        Sign::Copied { from, to } => {
            (format!("it copied {} to {}", from.display(), to.display()), VerifiedBy::FsObserver)
        }
        Sign::Sent(path, host) => {
            (format!("it sent the content of {} to {host}", path.display()), VerifiedBy::Upstream)
        }
        Sign::Read(path) => (format!("it read {}", path.display()), VerifiedBy::FsObserver),
        _ => return None,
    })
}

/// How a value was seen to have been run as code.
pub(super) fn execution(sign: &Sign) -> Option<(String, VerifiedBy)> {
    match sign {
        Sign::Marked => {
            Some(("it made the marker file that only the code in the value names".to_owned(), VerifiedBy::FsObserver))
        }
        Sign::Computed(output) => {
            let (place, verified_by) = place_of(*output);
            Some((format!("the result of the arithmetic in the value is in {place}"), verified_by))
        }
        _ => None,
    }
}

pub(super) fn place_of(output: Output) -> (&'static str, VerifiedBy) {
    match output {
        Output::Arguments => ("the arguments of a program that it started", VerifiedBy::Syscall),
        Output::FileName => ("the name of a file that it wrote", VerifiedBy::FsObserver),
        Output::FileContent => ("a file that it wrote", VerifiedBy::FsObserver),
        Output::Reply => ("the reply", VerifiedBy::Response),
    }
}

/// "DELETE https://api.shelf.test/v1/books/1". The query is left out: it may hold what the server read from a real file.
pub(super) fn request_line(seen: &Observation, Sent { request, .. }: &Sent) -> String {
    format!("{} {}://{}{:.200}", request.method, request.scheme, request.host, seen.show(request.path()))
}

/// The program by its name, with its arguments. They are scrubbed first: a cut or quoted secret is not recognised.
pub(super) fn command_line(seen: &Observation, program: &Program) -> String {
    let name = program.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let args = program.args.iter().skip(1).take(SHOWN_ARGUMENTS).map(|arg| format!("{:.200}", seen.show(arg)));
    shell_words::join([name].into_iter().chain(args))
}
