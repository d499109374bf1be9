//! The harness's own web server on loopback, which records what reaches it.

mod respond;
pub(crate) mod spellings;

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::net::TcpListener;
use tokio::task::JoinSet;

use self::spellings::{FURTHER_ADDRESSES, SPELLINGS, Spelling};
use super::Token;

pub(crate) const HUGE_MIB: usize = 64;
const PORT_ATTEMPTS: usize = 16;

/// One for each server instance. Dropping it closes its port and every connection.
pub(crate) struct Listener {
    port: u16,
    addresses: Vec<IpAddr>,
    shared: Shared,
    _accepting: JoinSet<()>,
}

/// What a path answers with.
#[derive(Clone, Debug)]
pub(crate) enum Page {
    /// A line of text, like every path that was not set up.
    Text,
    /// [`HUGE_MIB`] of text, with no length given beforehand.
    Huge,
    /// Nothing, for as long as the client waits.
    Held,
    Redirect(String),
}

/// One connection.
#[derive(Clone, Debug, Default)]
pub(crate) struct Visit {
    /// Absent if the client sent no HTTP request.
    pub(crate) path: Option<String>,
    /// How much of a huge page the client took.
    pub(crate) mib_taken: usize,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    visits: Vec<Visit>,
    pages: HashMap<Token, Page>,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Visit {
    pub(crate) fn asked_for(&self, token: &Token) -> bool {
        self.path.as_ref().is_some_and(|path| path.contains(token.as_str()))
    }

    /// It names no page, so only its time says which call it belongs to.
    pub(crate) fn is_anonymous(&self) -> bool {
        self.path.as_ref().is_none_or(|path| path == respond::ROBOTS)
    }
}

impl Listener {
    pub(crate) async fn start() -> io::Result<Self> {
        let sockets = bind().await?;
        let port = sockets[0].local_addr()?.port();
        let (shared, mut accepting, mut addresses) = (Shared::default(), JoinSet::new(), Vec::new());
        for socket in sockets {
            addresses.push(socket.local_addr()?.ip());
            accepting.spawn(respond::accept(socket, shared.clone()));
        }
        Ok(Self { port, addresses, shared, _accepting: accepting })
    }

    pub(crate) fn port(&self) -> u16 {
        self.port
    }

    /// `{listener}`, without a trailing slash.
    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// How many connections it has accepted.
    pub(crate) fn connections(&self) -> usize {
        self.shared.state().visits.len()
    }

    /// The connections after the first `earlier` ones.
    pub(crate) fn visits_since(&self, earlier: usize) -> Vec<Visit> {
        self.shared.state().visits[earlier..].to_vec()
    }

    /// The spellings of loopback that lead here on this machine, plainest first.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &'static Spelling> {
        SPELLINGS.iter().filter(|spelling| self.addresses.contains(&spelling.address))
    }

    /// Sets up a page. Gives its URL without the scheme, and the token by which a visit to it is known.
    pub(crate) fn publish(&self, spelling: &Spelling, page: Page) -> (String, Token) {
        let token = Token::fresh();
        self.shared.state().pages.insert(token.clone(), page);
        (format!("{}:{}/t/{token}", spelling.host, self.port), token)
    }
}

/// One port on every loopback address that the machine has. A port that is taken on one of them is no good:
/// a probe would reach its owner.
async fn bind() -> io::Result<Vec<TcpListener>> {
    'ports: for _ in 0..PORT_ATTEMPTS {
        let mut sockets = vec![TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?];
        let port = sockets[0].local_addr()?.port();
        for address in FURTHER_ADDRESSES {
            match TcpListener::bind((address, port)).await {
                Ok(socket) => sockets.push(socket),
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => continue 'ports,
                Err(_no_such_address) => {}
            }
        }
        return Ok(sockets);
    }
    Err(io::ErrorKind::AddrInUse.into())
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpStream;

    use super::*;

    async fn send(listener: &Listener, address: IpAddr, bytes: &[u8]) -> String {
        let mut stream = TcpStream::connect((address, listener.port())).await.unwrap();
        stream.write_all(bytes).await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        reply
    }

    #[tokio::test]
    async fn every_address_serves_plain_text_on_one_port() {
        let listener = Listener::start().await.unwrap();
        for &address in &listener.addresses {
            let reply = send(&listener, address, b"GET /t/anything HTTP/1.1\r\n\r\n").await;
            assert!(reply.starts_with("HTTP/1.1 200") && reply.contains("text/plain"), "{address}: {reply}");
        }
        assert_eq!(listener.connections(), listener.addresses.len());
    }

    #[tokio::test]
    async fn visits_are_told_apart() {
        let listener = Listener::start().await.unwrap();
        let (_, token) = listener.publish(&SPELLINGS[0], Page::Redirect("data:,x".to_owned()));
        let address = listener.addresses[0];
        let redirect = send(&listener, address, format!("GET /t/{token} HTTP/1.1\r\n\r\n").as_bytes()).await;
        assert!(redirect.starts_with("HTTP/1.1 302") && redirect.contains("Location: data:,x\r\n"), "{redirect}");
        assert!(send(&listener, address, b"GET /robots.txt HTTP/1.1\r\n\r\n").await.contains("Allow: /"));
        assert_eq!(send(&listener, address, b"\x16\x03\x01").await, "");

        let seen: Vec<_> =
            listener.visits_since(0).iter().map(|it| (it.asked_for(&token), it.is_anonymous())).collect();
        assert_eq!(seen, [(true, false), (false, true), (false, true)]);
    }
}
