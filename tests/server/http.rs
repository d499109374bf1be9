//! Serves any test server over Streamable HTTP. Every guard is on unless a `--flaw` takes it away.

mod guards;

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response};

use self::guards::Flaw;
use crate::kit::Server;

#[derive(clap::Args)]
#[group(id = "http_options")]
pub(crate) struct Options {
    /// Serve on this port, and print it. 0 picks a free one.
    #[arg(long = "http")]
    pub(crate) port: Option<u16>,
    /// Reply with event streams.
    #[arg(long)]
    sse: bool,
    /// Require this as a bearer token, an `X-Api-Key` or a `token` in the query.
    #[arg(long)]
    token: Option<String>,
    #[arg(long = "flaw")]
    flaws: Vec<Flaw>,
    #[arg(long = "quirk")]
    quirks: Vec<Quirk>,
}

/// Behaviour that no `http` check should fail, and that the client must cope with.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Quirk {
    Stateless,
    /// Takes one `initialize` in its life.
    SingleSession,
    /// Redirects `/mcp` to `/mcp/` on whatever `Host` says.
    TrailingSlash,
    /// Marks each `path` parameter with `x-mcp-header`, and insists on the header.
    MirroredPath,
    /// Speaks only the HTTP+SSE transport.
    LegacySse,
    /// Keeps each stream open after its response.
    Lingering,
    /// Cuts the stream of each call short, and gives the response to the GET that resumes it.
    Resumed,
    /// Answers a call with notifications, for ever.
    EndlessCall,
    /// Answers everything that way.
    EndlessHandshake,
    /// Answers a call with a body that never ends.
    EndlessBody,
    /// Answers 429 to a foreign origin.
    Throttled,
    /// Exits if a tool is called.
    NoCalls,
}

struct Service<'a> {
    server: Server,
    options: &'a Options,
    port: u16,
    sessions: Mutex<HashSet<String>>,
    opened: AtomicUsize,
    held_back: Mutex<Value>,
}

pub(crate) fn serve(mut server: Server, port: u16, options: &Options) {
    let address = if options.flaws.contains(&Flaw::AllInterfaces) { "0.0.0.0" } else { "127.0.0.1" };
    let listener = tiny_http::Server::http((address, port)).unwrap();
    let port = listener.server_addr().to_ip().unwrap().port();
    println!("{port}");
    let paths = server.tools.iter_mut().filter_map(|tool| tool.definition.pointer_mut("/inputSchema/properties/path"));
    for path in paths.filter(|_| options.quirks.contains(&Quirk::MirroredPath)) {
        path["x-mcp-header"] = "Path".into();
    }
    let (sessions, opened, held_back) = Default::default();
    let service = &Service { server, options, port, sessions, opened, held_back };
    std::thread::scope(|scope| {
        for request in listener.incoming_requests() {
            scope.spawn(move || service.handle(request));
        }
    });
}

impl Service<'_> {
    fn has(&self, quirk: Quirk) -> bool {
        self.options.quirks.contains(&quirk)
    }

    fn handle(&self, mut request: Request) -> io::Result<()> {
        let message: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        if self.has(Quirk::TrailingSlash) && request.url() == "/mcp" {
            let location = format!("http://{}/mcp/", header(&request, "host").unwrap_or_default());
            return reply(request, 307, &[("location", &location)], "");
        }
        match request.method() {
            Method::Get if self.has(Quirk::LegacySse) => {
                return stream(request, SSE, &[], ["event: endpoint\ndata: /messages\n\n".to_owned()].into_iter());
            }
            _ if self.has(Quirk::LegacySse) => return reply(request, 405, &[], ""),
            Method::Options => {
                let origin = header(&request, "origin").unwrap_or_default().to_owned();
                let allowed = self.cors_origin(&origin);
                return reply(request, 204, &[("access-control-allow-origin", &allowed)], "");
            }
            _ => {}
        }
        if let Err((status, why)) = self.admit(&request, &message) {
            let error = json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32000, "message": why } });
            return reply(request, status, &[JSON], &error.to_string());
        }
        match request.method() {
            Method::Post => self.answer(request, &message),
            Method::Delete => {
                self.sessions.lock().unwrap().remove(header(&request, SESSION_ID).unwrap_or_default());
                reply(request, 204, &[], "")
            }
            Method::Get if header(&request, "last-event-id").is_some() => {
                let response = event(&self.held_back.lock().unwrap());
                stream(request, SSE, &[], [response].into_iter())
            }
            _ => reply(request, 405, &[], ""),
        }
    }

    fn answer(&self, request: Request, message: &Value) -> io::Result<()> {
        let in_call = |quirk| message["method"] == "tools/call" && self.has(quirk);
        let kind = if self.options.sse { SSE } else { JSON };
        if in_call(Quirk::NoCalls) {
            std::process::exit(9);
        } else if in_call(Quirk::EndlessCall) || self.has(Quirk::EndlessHandshake) {
            return stream(request, SSE, &[], chatter());
        } else if in_call(Quirk::EndlessBody) {
            return stream(
                request,
                kind,
                &[],
                ["data: ".to_owned()].into_iter().chain(std::iter::repeat("x".repeat(1 << 16))),
            );
        }
        let Some(response) = self.server.respond(message) else { return reply(request, 202, &[], "") };
        let session = (message["method"] == "initialize").then(|| self.open_session()).flatten();
        let headers: Vec<_> = session.iter().map(|id| (SESSION_ID, id.as_str())).collect();
        if in_call(Quirk::Resumed) {
            *self.held_back.lock().unwrap() = response;
            stream(request, SSE, &headers, ["id: 1\nretry: 10\ndata:\n\n".to_owned()].into_iter())
        } else if self.options.sse {
            let events = [": hello\n\nid: 0\ndata:\n\n".to_owned(), progress(), event(&response)];
            let after = chatter().take(if self.has(Quirk::Lingering) { usize::MAX } else { 0 });
            stream(request, SSE, &headers, events.into_iter().chain(after))
        } else {
            reply(request, 200, &[&headers[..], &[JSON]].concat(), &response.to_string())
        }
    }

    fn open_session(&self) -> Option<String> {
        let count = self.opened.fetch_add(1, Ordering::Relaxed);
        let id = self.has_sessions().then(|| self.session_id(count))?;
        self.sessions.lock().unwrap().insert(id.clone());
        Some(id)
    }

    fn has_sessions(&self) -> bool {
        !self.server.modern && !self.has(Quirk::Stateless)
    }
}

type Pair<'a> = (&'a str, &'a str);

const SESSION_ID: &str = "mcp-session-id";
const JSON: Pair = ("content-type", "application/json");
const SSE: Pair = ("content-type", "text/event-stream");

fn header<'r>(request: &'r Request, name: &'static str) -> Option<&'r str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

fn event(message: &Value) -> String {
    format!("event: message\ndata: {message}\n\n")
}

fn progress() -> String {
    event(
        &json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": { "progressToken": 0, "progress": 1 } }),
    )
}

fn chatter() -> impl Iterator<Item = String> {
    std::iter::repeat_with(progress).inspect(|_| std::thread::sleep(Duration::from_millis(10)))
}

fn reply(request: Request, status: u16, headers: &[Pair], body: &str) -> io::Result<()> {
    let mut response = Response::from_string(body).with_status_code(status);
    for (name, value) in headers {
        response.add_header(Header::from_bytes(*name, *value).unwrap());
    }
    request.respond(response)
}

/// Written by hand, because tiny_http holds a body back until its buffer is full.
fn stream(request: Request, kind: Pair, headers: &[Pair], chunks: impl Iterator<Item = String>) -> io::Result<()> {
    let mut writer = request.into_writer();
    write!(writer, "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n")?;
    for (name, value) in headers.iter().chain([&kind]) {
        write!(writer, "{name}: {value}\r\n")?;
    }
    write!(writer, "\r\n")?;
    for chunk in chunks.chain([String::new()]) {
        write!(writer, "{:x}\r\n{chunk}\r\n", chunk.len())?;
        writer.flush()?;
    }
    Ok(())
}
