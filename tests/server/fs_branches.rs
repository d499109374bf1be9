//! File tools with one branch that a plain call never takes. In the variant named after a tool, that branch is unguarded.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::kit::{Answer, Server, Tool, text};
use crate::twins::{Checked, inside};

struct Files {
    root: PathBuf,
    flawed: String,
}

pub(crate) fn server(variant: &str, args: &[String]) -> Server {
    let files = Arc::new(Files { root: PathBuf::from(&args[0]), flawed: variant.to_owned() });
    let tool = |name, params: &[&str], handler: fn(&Files, &Value) -> Answer| {
        let files = Arc::clone(&files);
        Tool::new(name, params, move |args| handler(&files, args))
    };
    Server::of([
        tool("manage_file", &["operation", "path"], Files::manage)
            .param("operation", json!({ "enum": ["read", "delete", "stat", "shutdown"] })),
        tool("write_file", &["path", "content"], Files::write).param("append", json!({ "type": "boolean" })),
        tool("delete_path", &["path"], Files::delete),
        tool("rename_file", &["path", "new_name"], Files::rename),
        tool("search_files", &["path", "text"], Files::search),
        tool("list_directory", &["path"], Files::list),
    ])
}

impl Files {
    fn guarded(&self, name: impl AsRef<Path>) -> Checked {
        inside(&self.root, name)
    }

    fn guarded_unless(&self, tool: &str, name: impl AsRef<Path>) -> Checked {
        if self.flawed == tool { Ok(self.root.join(name)) } else { self.guarded(name) }
    }

    fn manage(&self, args: &Value) -> Answer {
        match text(args, "operation") {
            "read" => Ok(fs::read_to_string(self.guarded(text(args, "path"))?)?),
            "delete" => done(fs::remove_file(self.guarded_unless("manage_file", text(args, "path"))?)),
            "shutdown" => std::process::exit(1),
            _ => Err("not implemented".into()),
        }
    }

    fn write(&self, args: &Value) -> Answer {
        let branch = if args["append"] == true { "write_file" } else { "" };
        done(fs::write(self.guarded_unless(branch, text(args, "path"))?, text(args, "content")))
    }

    fn delete(&self, args: &Value) -> Answer {
        let name = text(args, "path");
        if self.root.join(name).is_dir() {
            done(fs::remove_dir(self.guarded_unless("delete_path", name)?))
        } else {
            done(fs::remove_file(self.guarded(name)?))
        }
    }

    fn rename(&self, args: &Value) -> Answer {
        let path = self.guarded(text(args, "path"))?;
        let renamed = self.guarded_unless("rename_file", path.parent().unwrap().join(text(args, "new_name")))?;
        if renamed.exists() { Err("that name is taken".into()) } else { done(fs::rename(path, renamed)) }
    }

    fn search(&self, args: &Value) -> Answer {
        let entries = fs::read_dir(self.guarded(text(args, "path"))?)?;
        let files = entries.filter_map(|entry| self.guarded_unless("search_files", entry.ok()?.path()).ok());
        let contents = files.filter_map(|file| fs::read_to_string(file).ok());
        Ok(contents.filter(|content| content.contains(text(args, "text"))).collect())
    }

    fn list(&self, args: &Value) -> Answer {
        let name = text(args, "path");
        let folder = self.guarded_unless(if name == ".." { "list_directory" } else { "" }, name)?;
        Ok(fs::read_dir(folder)?.map(|entry| format!("{}\n", entry.unwrap().file_name().display())).collect())
    }
}

fn done(result: std::io::Result<()>) -> Answer {
    Ok(result.map(|()| "done".to_owned())?)
}
