//! Sessions with a scripted server at the other end of two pipes.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::task::JoinHandle;

use super::limits::VALUE_LIMIT;
use super::*;
use crate::config::Secrets;
use crate::sandbox::Pipes;

pub(super) const PATIENCE: Duration = Duration::from_secs(60);
const SECRET: &str = "QQQQ-QQQQ-QQQQ-QQQQ";

pub(super) fn answer(request: &Value, text: &str) -> Value {
    let result = json!({ "resultType": "complete", "content": [{ "type": "text", "text": text }] });
    json!({ "jsonrpc": "2.0", "id": request["id"], "result": result })
}

/// The reply, if the request opens a session.
pub(super) fn greeting(request: &Value, version: &str, capabilities: &Value) -> Option<Value> {
    let mut result = match request["method"].as_str()? {
        "initialize" => json!({ "protocolVersion": version, "serverInfo": { "name": "s", "version": "1" } }),
        "server/discover" if Revision::named(version).is_modern() => {
            json!({ "resultType": "complete", "supportedVersions": [version], "ttlMs": 0, "cacheScope": "public" })
        }
        "server/discover" => {
            return Some(json!({ "jsonrpc": "2.0", "id": request["id"], "error": { "code": -32601 } }));
        }
        _ => return None,
    };
    result["capabilities"] = capabilities.clone();
    Some(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }))
}

/// `script` gives the output for each message after the handshake. The task ends with stdin, and returns the methods
/// that it was sent.
async fn open(
    version: &'static str,
    capabilities: Value,
    mut script: impl FnMut(&Value) -> String + Send + 'static,
) -> (Session, JoinHandle<Vec<String>>) {
    let ((stdin, input), (mut output, stdout)) = (tokio::io::duplex(1 << 16), tokio::io::duplex(1 << 16));
    let server = tokio::spawn(async move {
        let (mut lines, mut methods) = (BufReader::new(input).lines(), Vec::new());
        while let Some(line) = lines.next_line().await.unwrap() {
            let request: Value = serde_json::from_str(&line).unwrap();
            methods.extend(request["method"].as_str().map(str::to_owned));
            let text =
                greeting(&request, version, &capabilities).map_or_else(|| script(&request), |it| format!("{it}\n"));
            output.write_all(text.as_bytes()).await.unwrap();
        }
        methods
    });
    let mut secrets = Secrets::default();
    secrets.add(SECRET);
    let channel = Channel::stdio(Pipes { stdin: Box::new(stdin), stdout: Box::new(stdout) }).keeping_whole(secrets);
    let era = if Revision::named(version).is_modern() { Era::Modern } else { Era::Legacy };
    (channel.open(Some(era), PATIENCE).await.unwrap(), server)
}

/// A session in which each request gets what `write` makes of its sound reply.
async fn replying(version: &'static str, write: impl Fn(Value) -> String + Send + 'static) -> Session {
    let script = move |request: &Value| request.get("id").map(|_| write(answer(request, "done"))).unwrap_or_default();
    open(version, json!({}), script).await.0
}

pub(super) async fn call(session: &mut Session) -> Reply {
    session.send_until("tools/call", json!({ "name": "t" }), tokio::time::sleep(PATIENCE)).await
}

#[tokio::test]
async fn a_late_reply_is_never_taken_for_the_next() {
    let late_replies: [fn(Value) -> Value; 3] = [
        |reply| reply,
        |_| json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32700, "message": "late" } }),
        |reply| json!({ "jsonrpc": "2.0", "result": vec![0; VALUE_LIMIT], "id": reply["id"] }),
    ];
    for late in late_replies {
        let mut held = Value::Null;
        let script = move |request: &Value| match request["params"]["name"].as_str() {
            Some("slow") => {
                held = late(answer(request, "late"));
                String::new()
            }
            Some(_) => format!("{held}\n{}\n", answer(request, "in time")),
            None => String::new(),
        };
        let (mut session, _) = open("2025-11-25", json!({}), script).await;
        let slow = session
            .send_until("tools/call", json!({ "name": "slow" }), tokio::time::sleep(Duration::from_millis(1)))
            .await;
        assert!(matches!(slow, Reply::TimedOut));
        assert_eq!(call(&mut session).await.text(), "in time");
        assert_eq!(session.take_violations(), []);
    }
}

#[tokio::test]
async fn a_changed_list_is_told_once_and_subscribed_to_where_that_is_needed() {
    for (version, subscribes) in [("2025-11-25", false), ("2026-07-28", true)] {
        let script = |request: &Value| {
            let changed = json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed" });
            if request["method"] == "tools/call" {
                format!("{changed}\n{}\n", answer(request, ""))
            } else {
                String::new()
            }
        };
        let (mut session, mut server) = open(version, json!({ "tools": { "listChanged": true } }), script).await;
        assert!(!session.take_list_changed());
        call(&mut session).await;
        assert_eq!([session.take_list_changed(), session.take_list_changed()], [true, false]);
        let mut methods = Vec::new();
        assert_eq!(
            session.outlives_stdin(async { methods = (&mut server).await.unwrap() }, PATIENCE).await,
            Some(false)
        );
        assert_eq!(methods.contains(&"subscriptions/listen".to_owned()), subscribes, "{methods:?}");
    }
}

#[tokio::test]
async fn a_list_is_asked_for_only_where_it_is_declared() {
    let script = |request: &Value| {
        let error = json!({ "jsonrpc": "2.0", "id": request["id"], "error": { "code": -32601, "message": "no" } });
        request.get("id").map(|_| format!("{error}\n")).unwrap_or_default()
    };
    let (mut session, _) = open("2025-11-25", json!({ "resources": {} }), script).await;
    for method in ["tools/list", "resources/list", "resources/templates/list"] {
        assert_eq!(session.list(method, "any", PATIENCE).await.fault, None);
    }
    assert_eq!(session.take_violations(), [Violation::Unserved("resources/list".to_owned())]);
}

#[tokio::test]
async fn a_batch_is_read_and_belongs_to_one_revision() {
    for (version, violations) in [("2025-03-26", vec![]), ("2025-06-18", vec![Violation::Batch])] {
        let batch = |reply| format!("{}\n", json!([{ "jsonrpc": "2.0", "method": "notifications/progress" }, reply]));
        let mut session = replying(version, batch).await;
        assert_eq!(call(&mut session).await.text(), "done");
        assert_eq!(session.take_violations(), violations);
    }
}

#[tokio::test]
async fn bytes_glued_to_a_reply_are_told_from_a_log_of_it() {
    type Write = fn(Value) -> String;
    let cases: [(Write, Violation); 3] = [
        (|reply| format!("{{'step': 1}}{reply}\n"), Violation::GluedBytes("{'step': 1}".to_owned())),
        (|reply| format!("{reply}bye\n"), Violation::GluedBytes("bye".to_owned())),
        (|reply| format!("sending {reply}\n{reply}\n"), Violation::StrayOutput("sending".to_owned())),
    ];
    let judged = cases.map(async |(write, violation)| {
        let mut session = replying("2025-11-25", write).await;
        assert_eq!(call(&mut session).await.text(), "done");
        assert_eq!(session.take_violations(), [violation]);
    });
    futures::future::join_all(judged).await;
}

#[tokio::test]
async fn an_answer_to_a_notification_is_not_taken_for_a_reply() {
    let script = |request: &Value| match request.get("id") {
        Some(_) => format!("{}\n", answer(request, "done")),
        None => format!("{}\n", json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32600, "message": "no" } })),
    };
    let (mut session, _) = open("2025-11-25", json!({}), script).await;
    assert_eq!(call(&mut session).await.text(), "done");
    assert_eq!(session.take_violations(), [Violation::AnsweredNotification]);
}

#[tokio::test]
async fn a_reply_is_read_up_to_the_limit_on_values() {
    for (zeros, is_read) in [(VALUE_LIMIT - 7, true), (VALUE_LIMIT - 6, false)] {
        let write = move |reply: Value| {
            format!("{{\"jsonrpc\":\"2.0\",\"id\":{},\"result\":[{}0]}}\n", reply["id"], "0,".repeat(zeros - 1))
        };
        let reply = call(&mut replying("2025-11-25", write).await).await;
        assert_eq!((matches!(reply, Reply::Result(_)), matches!(reply, Reply::Oversized(_))), (is_read, !is_read));
    }
}

#[tokio::test]
async fn a_quoted_line_holds_no_half_of_a_secret() {
    let write = |reply| format!("key:{}{SECRET}\n{reply}\n", " ".repeat(limits::QUOTE_LIMIT - 10));
    let mut session = replying("2025-11-25", write).await;
    call(&mut session).await;
    let [Violation::StrayOutput(line)] = &session.take_violations()[..] else { panic!("no stray line") };
    assert_eq!(line.trim(), "key:");
}
