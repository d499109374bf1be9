//! The user's own files: read within a limit, and written whole or not at all.

mod destination;

use std::io::Read;
use std::path::Path;

pub(crate) use destination::Destination;

use crate::exit::Failure;
use crate::record::{Record, WHERE_FROM};

const RECORD_MIB: u64 = 256;

/// Reads text as editors save it: with or without a byte order mark.
pub(crate) fn read_text(path: &Path, limit_mib: u64) -> Result<String, Failure> {
    let refuse = |why: &dyn std::fmt::Display| Failure::Usage(format!("cannot read {}: {why}", path.display()));
    let (limit, mut bytes) = (limit_mib << 20, Vec::new());
    let file = std::fs::File::open(path).map_err(|error| match std::env::current_dir() {
        Ok(folder) if error.kind() == std::io::ErrorKind::NotFound && path.is_relative() => {
            refuse(&format_args!("there is no such file in {}", folder.display()))
        }
        _ => refuse(&error),
    })?;
    // A pipe has no length to check beforehand.
    if file.metadata().is_ok_and(|file| file.len() > limit)
        || file.take(limit + 1).read_to_end(&mut bytes).map_err(|error| refuse(&error))? as u64 > limit
    {
        return Err(refuse(&format_args!("it is over the limit of {limit_mib} MiB")));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(refuse(&"it is not UTF-8 text; save it as UTF-8"));
    }
    Ok(text.into_owned())
}

pub(crate) fn read_record(path: &Path) -> Result<Record, Failure> {
    let text = read_text(path, RECORD_MIB).map_err(|failure| Failure::Usage(format!("{failure}. {WHERE_FROM}")))?;
    Record::parse(&text).map_err(|problem| Failure::Usage(format!("{} {problem}", path.display())))
}
