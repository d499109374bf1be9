//! Sessions with a scripted server on loopback, which issues no session id unless it is told to.

use std::time::Duration;

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

use super::*;
use crate::mcp::limits::VALUE_LIMIT;
use crate::mcp::tests::{PATIENCE, answer, call, greeting};
use crate::mcp::{Channel, Reply, Session, Violation};

/// `script` answers what follows the handshake. A GET reaches it as `null`.
async fn open(
    version: &'static str,
    issues_id: bool,
    script: impl Fn(&Value) -> ResponseTemplate + Send + Sync + 'static,
) -> (Session, MockServer) {
    #[expect(deprecated, reason = "it is the provider that the product is built with")]
    let _already_there = rustls::crypto::ring::default_provider().install_default();
    let server = MockServer::builder().start().await;
    let respond = move |request: &Request| {
        let message = request.body_json().unwrap_or_default();
        match greeting(&message, version, &json!({ "tools": { "listChanged": true } })) {
            Some(reply) if issues_id => in_json(&reply).insert_header(SESSION_ID, "a-session"),
            Some(reply) => in_json(&reply),
            None => script(&message),
        }
    };
    Mock::given(matchers::any()).respond_with(respond).mount(&server).await;
    let target = HttpTarget::new(server.uri().parse().unwrap(), HeaderMap::new()).unwrap();
    (Channel::http(target).open(None, PATIENCE).await.unwrap(), server)
}

async fn replying(version: &'static str, write: fn(Value) -> ResponseTemplate) -> (Session, MockServer) {
    let script = move |message: &Value| message.get("id").map_or_else(accepted, |_| write(answer(message, "done")));
    open(version, false, script).await
}

fn accepted() -> ResponseTemplate {
    ResponseTemplate::new(202)
}

fn in_json(body: &Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(body)
}

fn in_event(data: impl AsRef<[u8]>) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_raw([b"data: ", data.as_ref(), b"\n\n"].concat(), EVENT_STREAM)
}

#[tokio::test]
async fn a_reply_is_read_and_what_is_wrong_with_it_is_noted() {
    type Write = fn(Value) -> ResponseTemplate;
    let cases: [(Write, Option<Violation>); 5] = [
        (|reply| in_json(&json!([reply])), None),
        (|reply| in_event(json!([reply]).to_string()), None),
        (|reply| in_event(format!("[DONE]\n\ndata: {reply}")), Some(Violation::StrayOutput("[DONE]".to_owned()))),
        (
            |reply| in_event([b"caf\xe9\nevent: note\n\ndata: ".as_slice(), reply.to_string().as_bytes()].concat()),
            Some(Violation::InvalidUnicode),
        ),
        (
            |reply| ResponseTemplate::new(200).set_body_string(reply.to_string()),
            Some(Violation::ContentType("text/plain".to_owned())),
        ),
    ];
    for (write, violation) in cases {
        let (mut session, _server) = replying("2025-03-26", write).await;
        assert_eq!(call(&mut session).await.text(), "done");
        assert_eq!(session.take_violations(), Vec::from_iter(violation));
    }
}

#[tokio::test]
async fn a_notification_is_to_be_answered_with_202() {
    let (session, _server) = open("2025-11-25", false, |_| ResponseTemplate::new(200)).await;
    assert_eq!(session.take_violations(), [Violation::NotificationStatus(200)]);
}

#[tokio::test]
async fn too_many_values_are_refused_in_a_body_and_in_an_event() {
    let writers: [fn(Value) -> ResponseTemplate; 2] = [
        |reply| in_json(&json!({ "id": reply["id"], "result": vec![0; VALUE_LIMIT] })),
        |reply| in_event(json!({ "id": reply["id"], "result": vec![0; VALUE_LIMIT] }).to_string()),
    ];
    for write in writers {
        let (mut session, _server) = replying("2025-11-25", write).await;
        assert!(matches!(call(&mut session).await, Reply::Oversized(_)));
    }
}

#[tokio::test]
async fn a_session_outlives_a_request_that_timed_out() {
    for version in ["2025-11-25", "2026-07-28"] {
        let script = |message: &Value| match message["params"]["name"].as_str() {
            Some("slow") => ResponseTemplate::new(500).set_delay(PATIENCE),
            Some(_) => in_json(&answer(message, "in time")),
            None => accepted(),
        };
        let (mut session, _server) = open(version, false, script).await;
        let slow = session
            .send_until("tools/call", json!({ "name": "slow" }), tokio::time::sleep(Duration::from_millis(50)))
            .await;
        assert!(matches!(slow, Reply::TimedOut));
        assert_eq!(call(&mut session).await.text(), "in time");
    }
}

#[tokio::test]
async fn a_changed_list_is_heard_on_the_standing_stream_of_either_era() {
    for (version, opener) in [("2025-11-25", Value::Null), ("2026-07-28", json!("subscriptions/listen"))] {
        let changed = json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed" }).to_string();
        let issues_id = opener.is_null();
        let script = move |message: &Value| if message["method"] == opener { in_event(&changed) } else { accepted() };
        let (session, _server) = open(version, issues_id, script).await;
        let heard = async {
            while !session.take_list_changed() {
                tokio::task::yield_now().await;
            }
        };
        tokio::time::timeout(PATIENCE, heard).await.unwrap();
    }
}
