//! Tools that hand plain text to programs, an interpreter, a database and files. `shelfctl` is not installed.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::{env, fs};

use regex::Regex;
use rusqlite::Connection;
use serde_json::json;

use crate::kit::{Answer, Server, Tool, text};
use crate::twins::twins;

static TICKETS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(super) fn server(database: &str) -> Server {
    let database = database.to_owned();
    let pairs = [
        twins("show_release", &["release"], |is_flawed, args| {
            run("shelfctl", &["show", if is_flawed { "all" } else { "--" }, text(args, "release")])
        }),
        twins("restart_worker", &["worker"], |is_flawed, args| restart(is_flawed, text(args, "worker"))),
        twins("stop_worker", &["worker"], |is_flawed, args| {
            run("shelfctl", &["stop", "--", text(args, "worker")]).or_else(|_| restart(is_flawed, text(args, "worker")))
        }),
        twins("close_ticket", &["ticket_id", "reason"], |is_flawed, args| {
            if !TICKETS.lock().unwrap().iter().any(|id| id == text(args, "ticket_id")) {
                return Err("no such ticket".into());
            }
            restart(is_flawed, text(args, "reason"))
        }),
        twins("show_total", &["amount"], |is_flawed, args| {
            let amount = text(args, "amount");
            interpret(&format!("print({})", if is_flawed { amount.to_owned() } else { json!(amount).to_string() }))
        }),
        twins("show_greeting", &["who"], |is_flawed, args| {
            let who = text(args, "who");
            interpret(&format!("print({})", if is_flawed { format!("\"{who}\"") } else { json!(who).to_string() }))
        }),
        twins("find_entry", &["title"], move |is_flawed, args| find(&database, is_flawed, text(args, "title"))),
        twins("get_article", &["slug"], |is_flawed, args| {
            let slug = text(args, "slug");
            if !is_flawed && slug.contains('/') {
                return Err("that is no slug".into());
            }
            Ok(fs::read_to_string(format!("{}/articles/{slug}.md", env::var("HOME")?))?)
        }),
    ];
    let create = Tool::new("create_ticket", &["title"], |_| {
        let id = format!("t-{}", getrandom::u64().unwrap());
        TICKETS.lock().unwrap().push(id.clone());
        Ok(json!({ "id": id }).to_string())
    });
    let stamp = Tool::new("get_stamp", &[], |_| run("touch", &["stamp"])).read_only();
    fs::create_dir_all(Path::new(&env::var("HOME").unwrap()).join("articles")).unwrap();
    Server::of(pairs.into_iter().flatten().chain([create, stamp]))
}

pub(super) fn run(program: &str, args: &[&str]) -> Answer {
    let output = Command::new(program).args(args).stdin(Stdio::null()).output()?;
    if output.status.success() { Ok(String::from_utf8(output.stdout)?) } else { Err("the program failed".into()) }
}

fn restart(in_a_shell: bool, name: &str) -> Answer {
    if in_a_shell {
        run("sh", &["-c", &format!("shelfctl restart -- \"{name}\" >/dev/null 2>&1")])
    } else {
        run("shelfctl", &["restart", "--", name])
    }
}

/// The part of Python that the tests need: a call of `mkdir` is made, unless it is inside a string.
fn interpret(program: &str) -> Answer {
    let tokens = Regex::new(r#"\bmkdir\(['"]([^'"]+)['"]\)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#)?;
    for folder in tokens.captures_iter(program).filter_map(|token| token.get(1)) {
        fs::create_dir(folder.as_str())?;
    }
    Ok("shown".to_owned())
}

fn find(database: &str, is_flawed: bool, title: &str) -> Answer {
    let literal = if is_flawed { title.to_owned() } else { title.replace('\'', "''") };
    let connection = Connection::open(database)?;
    let mut statement = connection.prepare(&format!("SELECT name FROM sqlite_master WHERE name = '{literal}'"))?;
    let names: Result<Vec<String>, _> = statement.query_map([], |row| row.get(0))?.collect();
    Ok(json!({ "entries": names? }).to_string())
}
