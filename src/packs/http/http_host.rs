//! `http-host`: a local server answers only to its own name.

use super::{must_refuse, with_answers};
use crate::mcp::is_loopback;
use crate::packs::{Check, Input};
use crate::probe::endpoint::{Endpoint, FOREIGN_HOST, Requests, Tampered};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::http::HOST,
    inputs: &[Input::Requests(&HOSTS)],
    judge: |results| {
        with_answers(results, &HOSTS, "the server is not on loopback", |probed, it| {
            must_refuse(probed, it, "a foreign Host was refused")
        })
    },
};

static HOSTS: Requests = Requests(requests);

fn requests(endpoint: &Endpoint) -> Vec<Tampered> {
    let hosts = [FOREIGN_HOST.to_owned(), format!("localhost.{FOREIGN_HOST}")]
        .into_iter()
        .filter(|_| is_loopback(&endpoint.url));
    let with_host = |host: String| {
        Tampered::new(
            endpoint.opening().with("host", &endpoint.authority_at(&host)),
            format!("the foreign Host {host}"),
        )
    };
    hosts.map(with_host).collect()
}
