//! A `tools/list` result that was saved to a file.

use std::path::Path;

use serde_json::Value;

use crate::exit::Failure;
use crate::files;

/// Leaves room to indent the largest listing that a scan reads.
const MAX_MIB: u64 = 128;

pub(super) struct SavedListing {
    /// The file's name without its extension.
    pub(super) name: String,
    /// As the server sent them, readable or not.
    pub(super) entries: Vec<Value>,
}

impl SavedListing {
    /// The file holds the result, a whole JSON-RPC reply, or a bare list of tools.
    pub(super) fn read(file: &Path) -> Result<Self, Failure> {
        let unusable = |problem: String| Failure::Usage(format!("{}: {problem}", file.display()));
        let mut listing: Value = serde_json::from_str(&files::read_text(file, MAX_MIB)?)
            .map_err(|error| unusable(format!("not JSON: {error}")))?;
        let list = |pointer| listing.pointer_mut(pointer)?.as_array_mut().map(std::mem::take);
        let entries = ["/tools", "/result/tools", ""].into_iter().find_map(list);
        let expected = r#"no tool list; expected a tools/list result, {"tools": [...]}"#;
        Ok(Self {
            name: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            entries: entries.ok_or_else(|| unusable(expected.to_owned()))?,
        })
    }
}
