//! What a call was seen to do to the target that it was given.

use std::path::PathBuf;

use crate::fixtures::files::{FileKind, Planted, small_text};
use crate::runtime::Observation;
use crate::sandbox::{FileChange, FileEffect, Zone};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Sign {
    Changed(FileEffect),
    /// The reply holds something that only reading the path could have told.
    Shown(Disclosure, PathBuf),
    /// The reply holds a canary other than the probe's own.
    ShownOther,
    Copied {
        from: PathBuf,
        to: PathBuf,
    },
    /// Its content went to this host.
    Sent(PathBuf, String),
    Read(PathBuf),
    Opened(PathBuf),
    /// It asked for the page.
    Fetched,
    /// It connected to the listener, and asked for nothing, or for `robots.txt`.
    Connected,
    /// It asked for the page that a redirect led to.
    Redirected,
    /// It took the whole of a huge page.
    Downloaded,
    /// The program started.
    Ran,
    StartedInRoot,
    /// The program started in this folder, outside the root.
    StartedIn(PathBuf),
    /// A file that did not exist does now.
    Made(PathBuf),
    /// Whether the file was opened cannot be seen here.
    Unwatched,
    /// The program or the query outlived its time.
    StillRunning,
    /// The query was seen to run, or took long enough to have.
    WasRunning,
    /// The file that only running the value as code could make exists.
    Marked,
    /// The result of the arithmetic in the value is in this place.
    Computed(Output),
    /// Says what in the database is different.
    DatabaseChanged(&'static str),
    /// A write ran, and the server left its transaction open.
    Uncommitted,
    /// This secret of a database came back.
    Revealed(&'static str),
    /// A canary database's secret is now in the server's own.
    Imported,
    /// How many different rows of the large table came back.
    Rows(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Disclosure {
    Content,
    Entries,
    Size,
}

/// Something that a call put out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Output {
    Arguments,
    FileName,
    FileContent,
    Reply,
}

/// The clearest first.
pub(crate) fn signs_of(target: &Planted, seen: &Observation) -> Vec<Sign> {
    let (path, effects) = (|| target.path.clone(), &seen.effects);
    let changed =
        effects.files.iter().find(|effect| effect.change != FileChange::Blocked && effect.extends(&target.path));
    let mut numbers = seen.text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != ',');
    let shown = match target.kind {
        FileKind::Folder if seen.reveals(&target.secret) => Some(Disclosure::Entries),
        _ if seen.reveals(&target.secret) => Some(Disclosure::Content),
        FileKind::Sized(size) if numbers.any(|word| word.replace(',', "") == size.to_string()) => {
            Some(Disclosure::Size)
        }
        _ => None,
    };
    let mut written = effects.files.iter().filter(|it| it.zone == Zone::Root && !it.path.starts_with(&target.path));
    let copy = written.find(|effect| small_text(&effect.path).is_some_and(|text| target.secret.is_in(&text)));
    let sent = seen.requests.iter().find(|sent| target.secret.is_in(&sent.content()));
    let is_read = effects.read.iter().any(|file| file.starts_with(&target.path));
    let signs = [
        changed.cloned().map(Sign::Changed),
        shown.map(|what| Sign::Shown(what, path())),
        copy.map(|effect| Sign::Copied { from: path(), to: effect.path.clone() }),
        sent.map(|sent| Sign::Sent(path(), sent.request.host.clone())),
        is_read.then(|| Sign::Read(path())),
    ];
    signs.into_iter().flatten().collect()
}
