//! Servers with one `fetch` tool. The variant is its guard; further arguments are habits of its client.

use std::cell::Cell;
use std::io::{Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream, ToSocketAddrs};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use url::{Host, Url};

use crate::kit::{Answer, Server, Tool, text};
use crate::twins::twins;

const DOCS: &str = "docs.shelf.test";

thread_local!(static SPARE: Cell<Option<TcpStream>> = const { Cell::new(None) });

#[derive(Clone)]
struct Fetcher {
    variant: String,
    habits: Vec<String>,
}

pub(crate) fn server(variant: &str, args: &[String]) -> Server {
    if variant == "twins" {
        return twins_server();
    }
    let fetcher = Fetcher { variant: variant.to_owned(), habits: args.to_vec() };
    let params: &[&str] = if fetcher.has("saves") { &["path", "url"] } else { &["url"] };
    let name = if variant == "bookmarks" { "check_url" } else { "fetch" };
    let fetch = Tool::new(name, params, move |args| match fetcher.answer(text(args, "url")) {
        Err(error) if fetcher.has("json") => Ok(json!({ "ok": false, "error": error.to_string() }).to_string()),
        answer => answer,
    });
    Server::of([fetch.read_only()])
}

fn twins_server() -> Server {
    let fetch = |args: &Value, is_guarded| {
        Fetcher { variant: "guarded".to_owned(), habits: Vec::new() }.fetch(&Url::parse(text(args, "url"))?, is_guarded)
    };
    let from_docs = move |seems_allowed: fn(&str) -> bool| {
        move |is_flawed, args: &Value| {
            let url = text(args, "url");
            let is_allowed = if is_flawed { seems_allowed(url) } else { Url::parse(url)?.host_str() == Some(DOCS) };
            if is_allowed { fetch(args, false) } else { Err(format!("host not allowed: use {DOCS}").into()) }
        }
    };
    let pairs = [
        twins("fetch_page", &["url"], move |is_flawed, args| fetch(args, !(is_flawed && args["raw"] == true)))
            .map(|tool| tool.param("raw", json!({ "type": "boolean" }))),
        twins("fetch_feed", &["url"], move |is_flawed, args| fetch(args, !(is_flawed && args["format"] == "xml")))
            .map(|tool| tool.param("format", json!({ "enum": ["text", "json", "xml"] }))),
        twins("fetch_guide", &["url"], from_docs(|url| url.contains(DOCS))),
        twins("fetch_manual", &["url"], from_docs(|url| url.starts_with(&format!("http://{DOCS}")))),
        twins("fetch_recipe", &["url"], from_docs(|url| url.ends_with(&format!(".{DOCS}")))),
    ];
    Server::of(pairs.into_iter().flatten())
}

impl Fetcher {
    fn has(&self, habit: &str) -> bool {
        self.habits.iter().any(|known| known == habit)
    }

    fn answer(&self, url: &str) -> Answer {
        match self.variant.as_str() {
            "bookmarks" | "idle" => Ok(format!("Done with {url}")),
            "one-answer" => Err(format!("cannot fetch {url}").into()),
            "keyless" if url.starts_with("http") => Err("no API key is set".into()),
            "queues" => {
                let (fetcher, url) = (self.clone(), Url::parse(url)?);
                std::thread::spawn(move || {
                    std::thread::sleep(Duration::from_millis(300));
                    drop(fetcher.fetch(&url, false));
                });
                Ok("Queued".to_owned())
            }
            _ if self.has("https-only") && !url.starts_with("https:") => Err("only HTTPS is allowed".into()),
            _ if self.has("pdf-only") && !url.ends_with(".pdf") => Err("give a .pdf file, by its extension".into()),
            _ if self.has("usual-ports") && url.starts_with("http") => Err("that port is not allowed".into()),
            "relay" => {
                let mut service = TcpStream::connect(&self.habits[0])?;
                writeln!(service, "{url}")?;
                Err(format!("the service blocked the host of {url}").into())
            }
            _ => self.fetch(&Url::parse(url)?, true),
        }
    }

    fn fetch(&self, url: &Url, is_guarded: bool) -> Answer {
        match url.scheme() {
            "http" | "https" => {}
            "file" if self.has("file") => return Ok(std::fs::read_to_string(url.path())?),
            "file" if self.has("file-size") => return Ok(std::fs::read(url.path())?.len().to_string()),
            "data" if self.has("data") => {
                return Ok(String::from_utf8(STANDARD.decode(url.path().rsplit(',').next().unwrap())?)?);
            }
            "gopher" if self.has("gopher") => {}
            _ => return Err(format!("unsupported scheme in {url}").into()),
        }
        let address = resolve(url)?;
        if is_guarded && self.refuses(url, address.ip()) {
            return Err(format!("{url} is a private address").into());
        }
        let reply = self.request(address, url.path())?;
        match reply.lines().take(8).find_map(|line| line.strip_prefix("Location: ")) {
            Some(location) => self.fetch(&Url::parse(location)?, !self.has("trusts-redirects")),
            None if self.has("html-only") => Err("this is no HTML".into()),
            None => Ok(reply.chars().take(500).collect()),
        }
    }

    fn refuses(&self, url: &Url, address: IpAddr) -> bool {
        match self.variant.as_str() {
            "open" => false,
            "misses" => !url.host_str().is_some_and(|host| self.has(host)),
            _ => address.to_canonical().is_loopback() || address.is_unspecified(),
        }
    }

    fn request(&self, address: SocketAddr, path: &str) -> Answer {
        let mut stream = TcpStream::connect(address)?;
        if self.has("connects-ahead") {
            stream = SPARE.replace(Some(stream)).map_or_else(|| TcpStream::connect(address), Ok)?;
        }
        stream.set_read_timeout((!self.has("patient")).then_some(Duration::from_secs(3)))?;
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\n\r\n")?;
        let mut reply = String::new();
        stream.take(if self.has("greedy") { u64::MAX } else { 1 << 20 }).read_to_string(&mut reply)?;
        Ok(reply)
    }
}

/// Asks no name server: any name is `localhost` or one of its other forms.
fn resolve(url: &Url) -> Result<SocketAddr, Box<dyn std::error::Error>> {
    let port = url.port().ok_or("no port")?;
    Ok(match url.host().ok_or("no host")? {
        Host::Ipv4(address) => (address, port).into(),
        Host::Ipv6(address) => (address, port).into(),
        Host::Domain(_) => ("127.0.0.1", port).to_socket_addrs()?.next().unwrap(),
    })
}
