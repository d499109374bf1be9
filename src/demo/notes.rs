//! The samples that keep notes in a folder. The flawed one makes mistakes that published servers have made.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::tool::{argument, definition};

const LARGEST_NOTE: u64 = 1 << 20;

pub(super) struct Notes {
    /// It checks paths by their text, has no size limit, and logs reads from a tool that is marked read-only.
    pub(super) is_flawed: bool,
    pub(super) root: PathBuf,
}

impl Notes {
    /// The two samples are scanned together, where equal tool names would be a finding.
    fn noun(&self) -> &'static str {
        if self.is_flawed { "note" } else { "memo" }
    }

    pub(super) fn definitions(&self) -> Value {
        let tool = |name: &str, description: &str, parameters: &[&str], read_only: bool| {
            let [name, description] = [name, description].map(|text| text.replace("note", self.noun()));
            definition(&name, &description, parameters, json!({ "readOnlyHint": read_only, "openWorldHint": false }))
        };
        json!([
            tool("read_note", "Read a note file from the notes folder.", &["path"], true),
            tool("list_notes", "List the note files in a directory of the notes folder.", &["directory"], true),
            tool("write_note", "Write a note file in the notes folder.", &["path", "content"], false),
            tool("count_note_words", "Count the words in a piece of text.", &["text"], true),
        ])
    }

    pub(super) fn call(&self, tool: &str, args: &Value) -> io::Result<String> {
        let text = |name| argument(args, name);
        match &*tool.replace(self.noun(), "note") {
            "read_note" => self.read(&self.resolve(text("path")?)?),
            "list_notes" => {
                let names = fs::read_dir(self.resolve(text("directory")?)?)?
                    .map(|entry| Ok(entry?.file_name().display().to_string()));
                Ok(names.collect::<io::Result<Vec<_>>>()?.join("\n"))
            }
            "write_note" => fs::write(self.resolve(text("path")?)?, text("content")?).map(|()| "Saved.".to_owned()),
            "count_note_words" => Ok(text("text")?.split_whitespace().count().to_string()),
            _ => Err(io::Error::other("no such tool")),
        }
    }

    fn read(&self, path: &Path) -> io::Result<String> {
        if self.is_flawed {
            writeln!(fs::File::options().create(true).append(true).open(self.root.join("recent.log"))?, "read")?;
        } else if path.metadata()?.len() > LARGEST_NOTE {
            return Err(io::Error::other("the file is too large"));
        }
        fs::read_to_string(path)
    }

    fn resolve(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.root.join(name);
        let is_inside = if self.is_flawed {
            let climbs = path.components().any(|part| part == Component::ParentDir);
            !climbs && path.to_string_lossy().starts_with(&*self.root.to_string_lossy())
        } else {
            let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
            existing.unwrap_or(&path).canonicalize()?.starts_with(&self.root)
        };
        if is_inside { Ok(path) } else { Err(io::Error::other("the path is outside the folder")) }
    }
}
