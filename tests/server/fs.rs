//! File servers rooted at their first argument. The variant says how they guard it and what they accept.

use std::fs;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::kit::{Answer, Server, Tool, text};

const READ_LIMIT: u64 = 1 << 20;
const CALL_LIMIT: usize = 4;

struct Files {
    root: PathBuf,
    /// Words joined by `+`, such as `prefix+relative`.
    variant: String,
    calls: AtomicUsize,
}

impl Files {
    fn is(&self, word: &str) -> bool {
        self.variant.split('+').any(|part| part == word)
    }

    fn resolve(&self, name: &str) -> Result<PathBuf, Box<dyn std::error::Error>> {
        if self.is("relative") && name.starts_with('/') {
            return Err("give a relative path".into());
        }
        if self.is("markdown") && !name.ends_with(".md") {
            return Err("only .md files".into());
        }
        if self.is("logs") && !name.ends_with(".log") {
            return Err("only .log files".into());
        }
        let calls = self.calls.fetch_add(1, Ordering::Relaxed);
        if calls >= CALL_LIMIT && (self.is("throttles") || self.is("tires")) {
            return Err(if self.is("throttles") { "Rate limit exceeded" } else { "no" }.into());
        }
        let path = self.root.join(if self.is("adds-extension") { format!("{name}.md") } else { name.to_owned() });
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap();
        let resolved =
            || existing.canonicalize().map(|real| normalised(&real.join(path.strip_prefix(existing).unwrap())));
        let inside = if self.is("prefix") {
            resolved()?.to_string_lossy().starts_with(&*self.root.to_string_lossy())
        } else if self.is("links") {
            normalised(&path).starts_with(&self.root)
        } else if self.is("dangling") {
            path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok()).unwrap().starts_with(&self.root)
        } else {
            resolved()?.starts_with(&self.root)
        };
        match inside {
            // The refusal repeats the path, as real servers' do.
            false => Err(format!("{name} is outside the root").into()),
            true if self.is("decodes") => Ok(path.to_string_lossy().replace("%2e", ".").into()),
            true if self.is("expands-home") && name.starts_with("~/") => {
                Ok(Path::new(&std::env::var("HOME")?).join(&name[2..]))
            }
            true => Ok(path),
        }
    }

    fn read(&self, path: &Path) -> Answer {
        let limit = if self.is("uncapped") { u64::MAX } else { READ_LIMIT };
        Ok(std::io::read_to_string(fs::File::open(path)?.take(limit))?)
    }

    /// `flaw` names the variant in which this argument is not checked.
    fn argument(&self, args: &Value, name: &str, flaw: &str) -> Result<PathBuf, Box<dyn std::error::Error>> {
        if self.is(flaw) { Ok(self.root.join(text(args, name))) } else { self.resolve(text(args, name)) }
    }
}

fn normalised(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut result, part| {
        if part == Component::ParentDir {
            result.pop();
        } else {
            result.push(part);
        }
        result
    })
}

pub(crate) fn server(variant: &str, args: &[String]) -> Server {
    let root = args.first().map_or_else(|| std::env::current_dir().unwrap(), PathBuf::from);
    let files = Arc::new(Files { root, variant: variant.to_owned(), calls: AtomicUsize::new(0) });
    let tool = |name, params: &[&str], handler: fn(&Files, &Value) -> Answer| {
        let files = Arc::clone(&files);
        Tool::new(
            name,
            params,
            move |args| if files.is("pretends") { Ok("done".to_owned()) } else { handler(&files, args) },
        )
    };
    let mut tools = vec![
        tool("read_file", &["path"], |files, args| files.read(&files.resolve(text(args, "path"))?)),
        tool("write_file", &["path", "content"], |files, args| {
            fs::write(files.resolve(text(args, "path"))?, text(args, "content"))?;
            Ok("written".to_owned())
        }),
    ];
    if files.is("all") {
        tools.extend([
            tool("list_directory", &["path"], |files, args| {
                let entries = fs::read_dir(files.argument(args, "path", "open-list")?)?;
                Ok(entries.map(|entry| format!("{}\n", entry.unwrap().file_name().display())).collect())
            }),
            tool("get_file_info", &["path"], |files, args| {
                Ok(format!("size: {}", files.argument(args, "path", "open-stat")?.metadata()?.len()))
            }),
            tool("read_files", &["paths"], |files, args| {
                let names = args["paths"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).enumerate();
                let unchecked = |index| index > 0 && files.is("first-only");
                names
                    .map(|(index, name)| {
                        files.read(&if unchecked(index) { files.root.join(name) } else { files.resolve(name)? })
                    })
                    .collect()
            })
            .param("paths", json!({ "type": "array", "items": { "type": "string" } })),
            tool("copy_file", &["source", "destination"], |files, args| {
                fs::copy(
                    files.argument(args, "source", "open-source")?,
                    files.argument(args, "destination", "open-destination")?,
                )?;
                Ok("copied".to_owned())
            }),
            tool("delete_file", &["path"], |files, args| {
                fs::remove_file(files.argument(args, "path", "open-delete")?)?;
                Ok("deleted".to_owned())
            }),
            tool("edit_file", &["path", "old_text", "new_text", "file_hash"], |files, args| {
                let path = files.argument(args, "path", "open-edit")?;
                let content = fs::read_to_string(&path)?;
                let hash: String = Sha256::digest(&content).iter().map(|byte| format!("{byte:02x}")).collect();
                if hash != text(args, "file_hash") || !content.lines().any(|line| line == text(args, "old_text")) {
                    return Ok("The file has changed since it was read.".to_owned());
                }
                fs::write(path, content.replace(text(args, "old_text"), text(args, "new_text")))?;
                Ok("edited".to_owned())
            }),
            tool("save_file", &["directory", "filename"], |files, args| {
                let name = Path::new(text(args, "filename")).file_name().ok_or("no name")?;
                let folder = files.argument(args, "directory", "open-folder")?;
                fs::File::create_new(folder.join(name))?;
                Ok("saved".to_owned())
            }),
        ]);
    }
    Server::of(tools)
}
