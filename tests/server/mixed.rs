//! One server with a flawed tool for each pack. Its arguments are the root and the path of a database.

use crate::kit::Server;
use crate::{effects, exec, fs, git, net, sql};

pub(crate) fn server(_: &str, args: &[String]) -> Server {
    let parts = [
        fs::server("prefix", args),
        net::server("misses", &["localhost".to_owned()]),
        git::server("more-git_history", &[format!("{}/repo", args[0])]),
        sql::server("sqlite-first-word", &args[1..]),
        exec::server("argv-joined", args),
        effects::server("writes", &[]),
    ];
    Server::of(parts.into_iter().flat_map(|part| part.tools))
}
