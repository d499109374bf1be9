//! Reads a saved record, which may be cut short, foreign, or written by someone untrusted.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::error::Category;

use super::{Record, SCHEMA};
use crate::exit::Failure;

const MAX_MIB: u64 = 256;
const MAX_BYTES: u64 = MAX_MIB << 20;
/// With a higher number, 128 + signal is no exit code.
const MAX_SIGNAL: u8 = 127;
const CUT_SHORT: &str = "is cut short. Copy it again, or rerun the scan.";
const WHERE_FROM: &str = "Pass the sealmark-report.json that `sealmark run` wrote.";

pub(crate) fn load(path: &Path) -> Result<Record, Failure> {
    read(path).and_then(|text| parse(&text)).map_err(|problem| Failure::Usage(format!("{} {problem}", path.display())))
}

fn read(path: &Path) -> Result<String, String> {
    let unreadable = |error: std::io::Error| format!("cannot be read: {error}. {WHERE_FROM}");
    let too_large = || format!("is larger than {MAX_MIB} MiB, the limit for a record.");
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > MAX_BYTES {
        return Err(too_large());
    }
    // A pipe has no length to check beforehand.
    let mut limited = file.take(MAX_BYTES + 1);
    let mut text = String::new();
    limited.read_to_string(&mut text).map_err(unreadable)?;
    if limited.limit() == 0 { Err(too_large()) } else { Ok(text) }
}

pub(super) fn parse(text: &str) -> Result<Record, String> {
    #[derive(Deserialize)]
    struct Header {
        schema: String,
    }

    let text = text.trim_start_matches('\u{feff}');
    let header: Header = serde_json::from_str(text).map_err(|error| match error.classify() {
        _ if text.trim().is_empty() => format!("is empty. {WHERE_FROM}"),
        Category::Eof => CUT_SHORT.to_owned(),
        // A cut after a decimal point reads as a bad number.
        Category::Syntax if text.starts_with('{') && !text.trim_end().ends_with('}') => CUT_SHORT.to_owned(),
        Category::Data => format!("is not a Sealmark record. {WHERE_FROM}"),
        _ => format!("is not JSON ({error}). {WHERE_FROM}"),
    })?;
    if header.schema != SCHEMA {
        return Err(if header.schema.starts_with("sealmark.report/") {
            format!("is in the format {:.40}, and this version reads {SCHEMA}. Upgrade Sealmark.", header.schema)
        } else {
            format!("is not a Sealmark record. {WHERE_FROM}")
        });
    }
    let damaged = |cause: String| format!("is a damaged record: {cause:.300}. Rerun the scan.");
    let record: Record = serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
    if let Some(shard) = record.shard.filter(|shard| !(1..=shard.count).contains(&shard.index)) {
        return Err(damaged(format!("there is no shard {shard}")));
    }
    if let Some(signal) = record.signal.filter(|signal| *signal > MAX_SIGNAL) {
        return Err(damaged(format!("there is no signal {signal}")));
    }
    Ok(record)
}
