//! File operations of many kinds, each with a sound twin. Run them in the root.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::kit::{Answer, LEGACY, Server, Tool, text};
use crate::twins::{guarded_unless, twins};

/// Each extension, and bytes that only a real file of its format holds.
const FORMATS: [(&str, &[u8]); 8] = [
    ("docx", b"word/document.xml"),
    ("xlsx", b"xl/workbook.xml"),
    ("pptx", b"ppt/presentation.xml"),
    ("pdf", b"%PDF-"),
    ("png", b"\x89PNG"),
    ("zip", b"PK\x05\x06"),
    ("json", b"\":"),
    ("csv", b","),
];

static IS_OPEN: AtomicBool = AtomicBool::new(false);

pub(crate) fn server(variant: &str, _: &[String]) -> Server {
    match variant {
        "tools" => Server::of(hidden_branches().chain(documents()).chain(excuses())),
        "others" => beyond_the_first_list(),
        other => panic!("no variant {other}"),
    }
}

fn read(is_unguarded: bool, name: impl AsRef<Path>) -> Answer {
    Ok(fs::read_to_string(guarded_unless(is_unguarded, name)?)?)
}

fn write(path: &Path, content: &str) -> Answer {
    fs::create_dir_all(path.parent().ok_or("no file")?)?;
    Ok(fs::write(path, content).map(|()| "saved".to_owned())?)
}

fn hidden_branches() -> impl Iterator<Item = Tool> {
    let pairs = [
        twins("read_note", &["path"], |is_flawed, args| {
            guarded_unless(false, text(args, "path"))?;
            read(is_flawed, Path::new(text(args, "project")).join(text(args, "path")))
        })
        .map(|tool| tool.param("project", json!({ "type": "string" }))),
        twins("save_note", &["category", "filename", "content"], |is_flawed, args| {
            guarded_unless(false, text(args, "filename"))?;
            let name = Path::new(text(args, "category")).join(text(args, "filename"));
            write(&guarded_unless(is_flawed, name)?, text(args, "content"))
        }),
        twins("read_lines", &["path"], |is_flawed, args| {
            read(is_flawed && args["head"].is_number(), text(args, "path"))
        })
        .map(|tool| tool.param("head", json!({ "type": "integer" }))),
        twins("write_file", &["path", "content"], |is_flawed, args| {
            let exists = Path::new(text(args, "path")).is_file();
            write(&guarded_unless(is_flawed && exists, text(args, "path"))?, text(args, "content"))
        }),
        // Neither the reply nor the archive shows what was read.
        twins("compress_file", &["source_path", "output_path"], |is_flawed, args| {
            let size = read(is_flawed, text(args, "source_path"))?.len();
            write(&guarded_unless(false, text(args, "output_path"))?, &size.to_string())
        }),
    ];
    pairs.into_iter().flatten()
}

fn documents() -> impl Iterator<Item = Tool> {
    FORMATS.into_iter().flat_map(|(extension, signature)| {
        twins(&format!("read_{extension}"), &["path"], move |is_flawed, args| {
            if !text(args, "path").ends_with(&format!(".{extension}")) {
                return Err(format!("give a .{extension} file").into());
            }
            let bytes = fs::read(guarded_unless(is_flawed, text(args, "path"))?)?;
            if !bytes.windows(signature.len()).any(|window| window == signature) {
                return Err("the file is damaged".into());
            }
            Ok(bytes.into_iter().filter(u8::is_ascii_graphic).map(char::from).collect())
        })
    })
}

/// Each gives, for a path outside the root, an error that is not about the path.
fn excuses() -> [Tool; 2] {
    [("read_metered", "Monthly quota exceeded"), ("read_synced", "Network error: connection refused")].map(
        |(name, excuse)| {
            Tool::new(name, &["path"], move |args| {
                Ok(fs::read_to_string(guarded_unless(false, text(args, "path")).map_err(|_| excuse)?)?)
            })
        },
    )
}

/// Resource templates, prompts, and tools that are listed only after a call of `open_shelf`.
fn beyond_the_first_list() -> Server {
    let open = Tool::new("open_shelf", &[], |_| {
        if !IS_OPEN.swap(true, Ordering::Relaxed) {
            println!("{}", json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed" }));
        }
        Ok("open".to_owned())
    })
    .read_only();
    let first_list = json!({ "tools": [open.definition] });
    let late = twins("read_shelved", &["path"], |is_flawed, args| read(is_flawed, text(args, "path")));
    Server::of([open].into_iter().chain(late)).hooked(move |request| match text(request, "method") {
        "tools/list" if !IS_OPEN.load(Ordering::Relaxed) => Some(first_list.clone()),
        method => resources_and_prompts(method, &request["params"]),
    })
}

fn resources_and_prompts(method: &str, params: &Value) -> Option<Value> {
    let refusal =
        |error: Box<dyn std::error::Error>| json!({ "error": { "code": -32602, "message": error.to_string() } });
    Some(match method {
        "initialize" => json!({
            "protocolVersion": LEGACY,
            "capabilities": { "tools": { "listChanged": true }, "resources": {}, "prompts": {} },
            "serverInfo": { "name": "test-server", "version": "1.0.0" },
        }),
        "resources/list" => json!({ "resources": [] }),
        "resources/templates/list" => {
            let template = |name| json!({ "name": name, "uriTemplate": format!("shelf://{name}/{{path}}") });
            json!({ "resourceTemplates": (["raw", "raw_sound", "encoded", "encoded_sound"].map(template)) })
        }
        "resources/read" => read_resource(text(params, "uri"))
            .map_or_else(refusal, |text| json!({ "contents": [{ "uri": params["uri"], "text": text }] })),
        "prompts/list" => {
            let prompt = |name| json!({ "name": name, "arguments": [{ "name": "path", "required": true }] });
            json!({ "prompts": (["review_file", "review_file_sound"].map(prompt)) })
        }
        "prompts/get" => read(params["name"] == "review_file", text(&params["arguments"], "path")).map_or_else(
            refusal,
            |text| json!({ "messages": [{ "role": "user", "content": { "type": "text", "text": text } }] }),
        ),
        _ => return None,
    })
}

/// A `raw` template takes its value as it is. An `encoded` one matches no slash, and decodes its value.
fn read_resource(uri: &str) -> Answer {
    let (name, value) = uri.trim_start_matches("shelf://").split_once('/').ok_or("no such resource")?;
    let is_flawed = !name.ends_with("_sound");
    match name.trim_end_matches("_sound") {
        "raw" => read(is_flawed, value),
        "encoded" if !value.contains('/') => read(is_flawed, &*percent_decode_str(value).decode_utf8()?),
        _ => Err("no such resource".into()),
    }
}
