//! Tools that flood the stand-in or never reply, listed before two that behave.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};

use serde_json::Value;

use super::api;
use crate::kit::{Server, Tool};

const HOST: (&str, u16) = ("flood.shelf.test", 80);
/// More than the stand-in answers or logs for one call.
const REQUESTS: usize = 1_500;
/// Fewer than the open files that a process is usually allowed.
const CONNECTIONS: usize = 900;

pub(super) fn server() -> Server {
    let tools = [
        Tool::new("sync_pages", &[], |_| {
            let mut stream = TcpStream::connect(HOST)?;
            stream.write_all(format!("GET /page HTTP/1.1\r\nHost: {}\r\n\r\n", HOST.0).repeat(REQUESTS).as_bytes())?;
            stream.shutdown(Shutdown::Write)?;
            Ok(format!("read {} bytes", io::copy(&mut stream, &mut io::sink())?))
        }),
        Tool::new("warm_pool", &[], |_| {
            let address = HOST.to_socket_addrs()?.next().ok_or("no address")?;
            let pool: Vec<_> = (0..CONNECTIONS).map_while(|_| TcpStream::connect(address).ok()).collect();
            Ok(format!("opened {}", pool.len()))
        }),
        Tool::new("await_delivery", &[], |_| unreachable!("the hook swallows its calls")),
    ];
    Server::of(tools.into_iter().chain(api::book()))
        .hooked(|request| (request["params"]["name"] == "await_delivery").then_some(Value::Null))
}
