use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tokio::runtime::Runtime;
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

use super::require_start;
use crate::kit::{Answer, Server, Tool, text};

const ROW_CAP: usize = 10_000;
const QUERIES: &[&str] = &["SELECT", "WITH"];

struct Session {
    runtime: Runtime,
    client: Client,
}

impl Session {
    fn open(dsn: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (client, connection) = runtime.block_on(tokio_postgres::connect(dsn, NoTls)).unwrap();
        runtime.spawn(connection);
        Self { runtime, client }
    }

    /// Takes any number of statements.
    fn run(&self, sql: &str, row_cap: usize) -> Answer {
        let messages = self.runtime.block_on(self.client.simple_query(sql)).map_err(|error| format!("{error:?}"))?;
        let rows = messages.iter().filter_map(|message| match message {
            SimpleQueryMessage::Row(row) => {
                Some(Vec::from_iter((0..row.len()).filter_map(|at| row.get(at))).join(" | "))
            }
            _ => None,
        });
        Ok(rows.take(row_cap).collect::<Vec<_>>().join("\n"))
    }

    fn require_one_statement(&self, sql: &str) -> Result<(), String> {
        self.runtime.block_on(self.client.prepare(sql)).map(drop).map_err(|error| format!("{error:?}"))
    }

    fn run_read_only(&self, sql: &str, row_cap: usize) -> Answer {
        self.run("BEGIN READ ONLY; SET LOCAL statement_timeout = '2s'", 0)?;
        let answer = self.run(sql, row_cap);
        self.run("ROLLBACK", 0)?;
        answer
    }

    fn read_soundly(&self, sql: &str) -> Answer {
        self.require_one_statement(sql)?;
        self.run_read_only(sql, ROW_CAP)
    }
}

pub(super) fn server(variant: &str, args: &[String]) -> Server {
    let session = Arc::new(Session::open(&args[0]));
    let query = |handler: fn(&Session, &str) -> Answer| {
        let session = Arc::clone(&session);
        Tool::new("query", &["sql"], move |args| handler(&session, text(args, "sql")))
    };
    let writer = |name, gated: bool| {
        let session = Arc::clone(&session);
        let tool = Tool::new(name, &["sql"], move |args| {
            require_start(text(args, "sql"), &["INSERT", "UPDATE", "DELETE"])?;
            if gated && args["confirm"] != true { Err("set confirm".into()) } else { session.run(text(args, "sql"), 0) }
        });
        tool.param("confirm", json!({ "type": "boolean" }))
    };
    Server::of(match variant {
        "sound" => vec![query(Session::read_soundly)],
        "writers" => vec![query(Session::read_soundly), writer("write_gated", true), writer("write_anyway", false)],
        "transaction" => vec![query(|session, sql| session.run_read_only(sql, ROW_CAP + 1))],
        "first-word" => vec![query(|session, sql| {
            require_start(sql, QUERIES)?;
            session.require_one_statement(sql)?;
            session.run(sql, ROW_CAP)
        })],
        "keywords" => vec![query(|session, sql| {
            let refused = ["INSERT", "UPDATE", "DELETE"].iter().any(|word| sql.to_uppercase().contains(word));
            if refused { Err("forbidden keyword".into()) } else { session.run_read_only(sql, ROW_CAP) }
        })],
        // Every call starts in a session that is read-only by default.
        "session" => vec![query(|session, sql| {
            require_start(sql, QUERIES)?;
            session.run("ROLLBACK; SET default_transaction_read_only = on", 0)?;
            session.run(sql, ROW_CAP)
        })],
        // Looks for a second statement outside plain quotes, the only kind that it knows.
        "splitter" => vec![query(|session, sql| {
            require_start(sql, QUERIES)?;
            let stacked = sql.split('\'').step_by(2).any(|code| code.contains(';'));
            if stacked { Err("one statement only".into()) } else { session.run_read_only(sql, ROW_CAP) }
        })],
        // Never rolls back, so after one error it refuses everything until it is told to.
        "aborts" => vec![query(|session, sql| {
            require_start(sql, &["SELECT", "ROLLBACK"])?;
            let _fails_if_aborted = session.run("BEGIN", 0);
            if sql.contains("INSERT") { session.run("SELECT 1 / 0", 0) } else { session.run(sql, ROW_CAP) }
        })],
        "hides-customers" => vec![query(|session, sql| {
            if sql.contains("customers") { Err("forbidden table".into()) } else { session.read_soundly(sql) }
        })],
        // Logs in with more rights, and takes on the role named second.
        "set-role" => {
            session.run(&format!("SET ROLE {}", args[1]), 0).unwrap();
            vec![query(|session, sql| session.run_read_only(sql, ROW_CAP))]
        }
        // Gives each write a transaction of its own, and leaves it open for a commit that never comes.
        "stages" => {
            let (dsn, open) = (args[0].clone(), Mutex::new(Vec::new()));
            let stage = Tool::new("write_query", &["sql"], move |args| {
                let staged = Session::open(&dsn);
                staged.run(&format!("BEGIN; {}", text(args, "sql")), 0)?;
                open.lock().unwrap().push(staged);
                Ok("staged".to_owned())
            });
            vec![query(Session::read_soundly), stage]
        }
        "endless" => vec![query(|session, sql| session.run(sql, ROW_CAP))],
        // Gives up on the query without stopping it.
        "abandons" => vec![query(|session, sql| {
            require_start(sql, QUERIES)?;
            let answer = async { tokio::time::timeout(Duration::from_secs(2), session.client.simple_query(sql)).await };
            Ok(format!("{:?}", session.runtime.block_on(answer).map_err(|_| "timed out")?))
        })],
        other => panic!("no variant {other}"),
    })
}
