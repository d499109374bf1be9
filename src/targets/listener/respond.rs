//! The listener's side of a connection: one request, one plain-text reply.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::{HUGE_MIB, Page, Shared, Visit};
use crate::targets::files;
use crate::targets::files::MARKER;

pub(super) const ROBOTS: &str = "/robots.txt";
/// An FTP client waits for the server to speak first, and would wait for ever.
const SILENCE: Duration = Duration::from_secs(2);
const HEAD_LIMIT: usize = 64 * 1024;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

pub(super) async fn accept(socket: TcpListener, shared: Shared) {
    let mut connections = JoinSet::new();
    loop {
        match socket.accept().await {
            Ok((stream, _)) => {
                let mut state = shared.state();
                connections.spawn(serve(stream, shared.clone(), state.visits.len()));
                state.visits.push(Visit::default());
            }
            Err(_) => sleep(PAUSE_AFTER_ERROR).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn serve(mut stream: TcpStream, shared: Shared, visit: usize) -> io::Result<()> {
    let (method, path) = timeout(SILENCE, read_request(&mut stream)).await??;
    let page = {
        let mut state = shared.state();
        state.visits[visit].path = Some(path.clone());
        state.pages.iter().find(|(token, _)| path.contains(token.as_str())).map(|(_, page)| page.clone())
    };
    let has_body = method != "HEAD";
    match page.unwrap_or(Page::Text) {
        Page::Text => {
            // JSON, so that a tool that parses what it fetched is content too.
            let body =
                if path == ROBOTS { "User-agent: *\nAllow: /\n" } else { &format!("{{\"page\": \"{MARKER}\"}}\n") };
            let head = head("200 OK", &format!("Content-Length: {}", body.len()));
            stream.write_all(format!("{head}{}", if has_body { body } else { "" }).as_bytes()).await?;
        }
        Page::Redirect(url) => {
            stream.write_all(head("302 Found", &format!("Location: {url}\r\nContent-Length: 0")).as_bytes()).await?;
        }
        Page::Huge => {
            stream.write_all(head("200 OK", "Transfer-Encoding: chunked").as_bytes()).await?;
            if has_body {
                send_huge_body(&mut stream, |mib| shared.state().visits[visit].mib_taken = mib).await?;
            }
        }
        Page::Held => return drain(&mut stream).await,
    }
    stream.shutdown().await?;
    // Closing with a request body unread would reset the connection, and lose the reply.
    drain(&mut stream).await
}

/// The method and the path.
async fn read_request(stream: &mut TcpStream) -> io::Result<(String, String)> {
    let mut bytes = Vec::with_capacity(1024);
    while bytes.len() < HEAD_LIMIT && stream.read_buf(&mut bytes).await? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut request = httparse::Request::new(&mut headers);
        if request.parse(&bytes).map_err(io::Error::other)?.is_complete() {
            return Ok((request.method.unwrap_or_default().to_owned(), request.path.unwrap_or_default().to_owned()));
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}

fn head(status: &str, headers: &str) -> String {
    format!("HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close\r\n{headers}\r\n\r\n")
}

async fn send_huge_body(stream: &mut TcpStream, report: impl Fn(usize)) -> io::Result<()> {
    let mebibyte = files::mebibyte();
    let chunk = format!("{:x}\r\n{mebibyte}\r\n", mebibyte.len());
    for sent in 1..=HUGE_MIB {
        stream.write_all(chunk.as_bytes()).await?;
        report(sent);
    }
    stream.write_all(b"0\r\n\r\n").await
}

async fn drain(stream: &mut TcpStream) -> io::Result<()> {
    tokio::io::copy(stream, &mut tokio::io::sink()).await.map(drop)
}
