//! Reads the connection string given with `--pg`. No error quotes it, since it holds a password.

use std::fmt;
use std::net::IpAddr;

use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

const DEFAULT_PORT: u16 = 5432;
const EXAMPLE: &str = "postgresql://USER:PASSWORD@localhost:5432/postgres";

/// Where a PostgreSQL server listens.
#[derive(Clone, Debug)]
pub(super) struct Address {
    pub(super) host: String,
    pub(super) port: u16,
}

impl Address {
    pub(super) fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

/// As in a URL.
impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(formatter, "[{host}]:{port}") } else { write!(formatter, "{host}:{port}") }
    }
}

pub(super) fn parse(dsn: &str) -> Result<(Config, Address), String> {
    let config: Config =
        dsn.trim().parse().map_err(|_| format!("--pg is not a PostgreSQL connection string such as {EXAMPLE}"))?;
    let [Host::Tcp(host)] = config.get_hosts() else {
        return Err(format!("--pg must name one host that is reached over TCP, as in {EXAMPLE}"));
    };
    if config.get_ssl_mode() == SslMode::Require {
        return Err("--pg does not use TLS; leave out sslmode=require, and use a server that is meant for tests".into());
    }
    let address = Address { host: host.clone(), port: config.get_ports().first().copied().unwrap_or(DEFAULT_PORT) };
    Ok((config, address))
}

/// Checks the DSN given with `--pg` and returns its password.
pub(crate) fn password_of(dsn: &str) -> Result<Option<String>, String> {
    Ok(parse(dsn)?.0.get_password().map(|password| String::from_utf8_lossy(password).into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_connection_string_give_an_address() {
        let cases = [
            ("postgres://me:pw@localhost/app", "localhost:5432", true),
            ("postgresql://me@[::1]:6000", "[::1]:6000", true),
            ("host=db.invalid port=6000 user=me\n", "db.invalid:6000", false),
        ];
        for (dsn, shown, loopback) in cases {
            let (_, address) = parse(dsn).unwrap();
            assert_eq!((address.to_string().as_str(), address.is_loopback()), (shown, loopback));
        }
    }

    #[test]
    fn a_refusal_names_the_cause_and_never_the_password() {
        let cases = [
            ("mysql://me:hunter22@localhost", "not a PostgreSQL"),
            ("host=/run/sockets password=hunter22", "one host"),
            ("postgres://me:hunter22@a.invalid,b.invalid", "one host"),
            ("postgres://me:hunter22@localhost?sslmode=require", "TLS"),
        ];
        for (dsn, cause) in cases {
            let error = password_of(dsn).unwrap_err();
            assert!(error.contains(cause) && !error.contains("hunter22"), "{error}");
        }
    }
}
