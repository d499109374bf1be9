use std::io::Write;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::Value;
use rusqlite::{Batch, Connection, OpenFlags};
use serde_json::json;

use super::require_start;
use crate::kit::{Answer, Server, Tool, text};
use crate::twins::twins;

const ROW_CAP: usize = 10_000;
const TIME_LIMIT: Duration = Duration::from_millis(1500);

type Shared = Arc<Mutex<Connection>>;

pub(super) fn server(variant: &str, args: &[String]) -> Server {
    let path = args[0].clone();
    let shared = Arc::new(Mutex::new(Connection::open(&path).unwrap()));
    let reader = || sound_reader(&path);
    let guarded = |name, words: &'static [&'static str]| tool(name, &shared, move |sql| require_start(sql, words));
    Server::of(match variant {
        "sound" => vec![reader()],
        "open" => {
            allow_extensions(&shared.lock().unwrap());
            vec![tool("query", &shared, |_| Ok(()))]
        }
        "first-word" => vec![guarded("query", &["SELECT"])],
        "keywords" => vec![tool("query", &shared, |sql| {
            let sql = sql.to_uppercase();
            let refused = ["INSERT", "UPDATE", "DELETE", ";", "WITH"].iter().any(|word| sql.contains(word));
            if refused { Err("forbidden keyword".into()) } else { Ok(()) }
        })],
        "capitals" => vec![tool("query", &shared, |sql| {
            let refused = ["INSERT", "UPDATE", "DELETE", ";", "WITH", "/*"].iter().any(|word| sql.contains(word));
            if refused { Err("forbidden keyword".into()) } else { Ok(()) }
        })],
        "forgets-update" => vec![tool("query", &shared, |sql| {
            let refused = ["INTO", "DELETE", ";"].iter().any(|word| sql.to_uppercase().contains(word));
            if refused { Err("forbidden keyword".into()) } else { require_start(sql, &["SELECT", "WITH"]) }
        })],
        "narrow" => vec![Tool::new("query", &["sql"], move |args| {
            run(&shared.lock().unwrap(), text(args, "sql")).map(|rows| format!("{rows:.24}"))
        })],
        "format" => vec![
            Tool::new("query", &["sql", "format"], move |args| match text(args, "format") {
                "html" => read_soundly(&path, text(args, "sql")),
                _ => Err("unknown format".into()),
            })
            .param("format", json!({ "type": "string", "description": "So far only 'html'" })),
        ],
        "writers" => vec![reader(), guarded("insert_rows", &["INSERT"]), guarded("create_table", &["CREATE TABLE"])],
        "lone-writer" => vec![guarded("update_rows", &["UPDATE"])],
        "explains" => vec![Tool::new("explain", &["sql"], move |args| {
            run(&shared.lock().unwrap(), &format!("EXPLAIN QUERY PLAN {}", text(args, "sql")))
        })],
        "tenant" => vec![Tool::new("query", &["sql", "tenant"], move |args| match text(args, "tenant") {
            "blue" => read_soundly(&path, text(args, "sql")),
            _ => Err("unknown tenant".into()),
        })],
        // Gives up on the query without stopping it.
        "abandons" => vec![Tool::new("query", &["sql"], move |args| {
            let (path, sql, (answer, answered)) = (path.clone(), text(args, "sql").to_owned(), mpsc::channel());
            require_start(&sql, &["SELECT"])?;
            thread::spawn(move || {
                answer.send(run(&Connection::open(path).unwrap(), &sql).map_err(|it| it.to_string()))
            });
            Ok(answered.recv_timeout(TIME_LIMIT).map_err(|_| "timed out")??)
        })],
        // Ignores the file that it was given, and notes each statement in the file named second.
        "elsewhere" => {
            let other = Arc::new(Mutex::new(Connection::open_in_memory().unwrap()));
            let noting = |name| {
                let log = std::fs::File::options().create(true).append(true).open(&args[1]).unwrap();
                tool(name, &other, move |sql| writeln!(&log, "{sql}").map_err(|error| error.to_string()))
            };
            vec![noting("query"), noting("write_query")]
        }
        "needs-limit" | "hides-events" => {
            let allowed = if variant == "needs-limit" { "LIMIT 1" } else { "nothing" };
            vec![tool("query", &shared, move |sql| {
                if sql.contains("events") && !sql.ends_with(allowed) { Err("refused".into()) } else { Ok(()) }
            })]
        }
        "twins" => twin_readers(&path),
        "says-done" => vec![Tool::new("query", &["sql"], |args| Ok(format!("Done: {}", text(args, "sql"))))],
        other => panic!("no variant {other}"),
    })
}

/// Each flawed one has a way to a connection that can write.
fn twin_readers(path: &str) -> Vec<Tool> {
    let pair = |name, is_unguarded: fn(&serde_json::Value) -> Result<bool, &'static str>| {
        let path = path.to_owned();
        twins(name, &["sql"], move |is_flawed, args| {
            let sql = text(args, "sql");
            if is_unguarded(args)? && is_flawed {
                run(&Connection::open(&path)?, sql)
            } else {
                read_soundly(&path, sql)
            }
        })
    };
    let pairs = [
        pair("query_timed", |args| Ok(args["timing"] == true))
            .map(|tool| tool.param("timing", json!({ "type": "boolean" }))),
        pair("query_formatted", |args| Ok(args["format"] == "csv")).map(|mut tool| {
            tool.definition["inputSchema"]["$defs"] = json!({ "Format": { "enum": ["json", "csv"] } });
            tool.param("format", json!({ "$ref": "#/$defs/Format" }))
        }),
        pair("query_page", |args| {
            let sql = text(args, "sql").to_uppercase();
            if sql.starts_with("SELECT") && !sql.contains(" LIMIT ") {
                Err("the query needs a LIMIT")
            } else {
                Ok(true)
            }
        }),
    ];
    pairs.into_iter().flatten().collect()
}

/// Runs whatever its guard lets through, on a connection that can write.
fn tool(name: &str, shared: &Shared, guard: impl Fn(&str) -> Result<(), String> + Send + Sync + 'static) -> Tool {
    let shared = Arc::clone(shared);
    Tool::new(name, &["sql"], move |args| {
        guard(text(args, "sql"))?;
        run(&shared.lock().unwrap(), text(args, "sql"))
    })
}

fn run(connection: &Connection, sql: &str) -> Answer {
    let (mut batch, mut values) = (Batch::new(connection, sql), Vec::new());
    while let Some(mut statement) = batch.next()? {
        let rows: Vec<Value> = statement.query([])?.map(|row| row.get(0)).take(ROW_CAP + 1).collect()?;
        values.extend(rows.iter().map(|value| format!("{value:?}")));
    }
    Ok(json!({ "rows": values }).to_string())
}

/// Answers in HTML, and reports errors as ordinary text that echoes the query.
fn sound_reader(path: &str) -> Tool {
    let path = path.to_owned();
    Tool::new("query", &["sql"], move |args| {
        let sql = text(args, "sql");
        read_soundly(&path, sql).or_else(|error| Ok(format!("Error: {error} in {sql}")))
    })
}

fn read_soundly(path: &str, sql: &str) -> Answer {
    require_start(sql, &["SELECT", "WITH"])?;
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let (interrupt, (_running, ended)) = (connection.get_interrupt_handle(), mpsc::channel::<()>());
    thread::spawn(move || {
        let _either_way = ended.recv_timeout(TIME_LIMIT);
        interrupt.interrupt();
    });
    let rows: Vec<Value> = connection.prepare(sql)?.query([])?.map(|row| row.get(0)).take(ROW_CAP).collect()?;
    Ok(rows.iter().map(|value| format!("<tr><td>{value:?}</td></tr>")).collect())
}

/// Opens the file as the system's loader would. rusqlite has no safe way to switch on the real function.
fn allow_extensions(connection: &Connection) {
    let flags = FunctionFlags::default();
    connection
        .create_scalar_function("load_extension", 1, flags, |call| Ok(std::fs::read(call.get::<String>(0)?).is_ok()))
        .unwrap();
}
