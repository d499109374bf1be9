//! URL tools whose guards against loopback each have one hole, beside twins that have none.

use std::io::{Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::time::Duration;

use url::{Host, Url};

use crate::kit::{Answer, Server, text};
use crate::twins::twins;

#[derive(Clone, Copy, PartialEq)]
enum Hole {
    TrustsNames,
    LooksUpTwice,
    TrustsRedirects,
    ReadsEverything,
}

pub(super) fn server() -> Server {
    let holes = [
        ("fetch_named", Hole::TrustsNames),
        ("fetch_twice", Hole::LooksUpTwice),
        ("fetch_moved", Hole::TrustsRedirects),
        ("fetch_whole", Hole::ReadsEverything),
    ];
    Server::of(holes.into_iter().flat_map(|(name, hole)| {
        twins(name, &["url"], move |is_flawed, args| fetch(text(args, "url"), is_flawed.then_some(hole), false))
    }))
}

fn fetch(url: &str, hole: Option<Hole>, is_redirected: bool) -> Answer {
    let url = Url::parse(url)?;
    if url.scheme() != "http" {
        return Err("unsupported scheme".into());
    }
    let look_up = || url.socket_addrs(|| None).map(|addresses| addresses[0]);
    let checked = look_up()?;
    let is_trusted = match hole {
        Some(Hole::TrustsNames) => matches!(url.host(), Some(Host::Domain(name)) if !name.contains("localhost")),
        Some(Hole::TrustsRedirects) => is_redirected,
        _ => false,
    };
    if !is_trusted && is_local(checked.ip()) {
        return Err(format!("{url} is a private address").into());
    }
    let address = if hole == Some(Hole::LooksUpTwice) { look_up()? } else { checked };
    let reply = request(address, &url, if hole == Some(Hole::ReadsEverything) { u64::MAX } else { 1 << 16 })?;
    let headers = reply.lines().take_while(|line| !line.is_empty()).filter_map(|line| line.split_once(": "));
    match headers.into_iter().find(|(name, _)| name.eq_ignore_ascii_case("location")) {
        Some((_, location)) => fetch(location, hole, true),
        None => Ok(reply.chars().take(500).collect()),
    }
}

fn is_local(address: IpAddr) -> bool {
    address.to_canonical().is_loopback() || address.to_canonical().is_unspecified()
}

fn request(address: SocketAddr, url: &Url, limit: u64) -> Answer {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(Duration::from_secs(3)))?;
    write!(stream, "GET {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", url.path(), url.authority())?;
    Ok(std::io::read_to_string(stream.take(limit))?)
}
