//! Reads a saved record, which may be cut short, foreign, or written by someone untrusted.

use serde::Deserialize;
use serde_json::error::Category;

use super::{Record, SCHEMA};

/// With a higher number, 128 + signal is no exit code.
const MAX_SIGNAL: u8 = 127;
const CUT_SHORT: &str = "is cut short. Copy it again, or rerun the scan.";
pub(crate) const WHERE_FROM: &str = "Pass the sealmark-report.json that `sealmark run` wrote.";

impl Record {
    /// The error completes a sentence that starts with the name of the file.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            schema: String,
        }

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
        let record: Self = serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
        if let Some(shard) = record.shard.filter(|shard| !(1..=shard.count).contains(&shard.index)) {
            return Err(damaged(format!("there is no shard {shard}")));
        }
        if let Some(signal) = record.signal.filter(|signal| *signal > MAX_SIGNAL) {
            return Err(damaged(format!("there is no signal {signal}")));
        }
        Ok(record)
    }
}
