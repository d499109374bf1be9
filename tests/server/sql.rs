//! SQL servers on real engines. The first argument is the database's path or DSN.

mod postgres;
mod sqlite;

use crate::kit::Server;

pub(crate) fn server(variant: &str, args: &[String]) -> Server {
    match variant.split_once('-') {
        Some(("sqlite", variant)) => sqlite::server(variant, args),
        Some(("pg", variant)) => postgres::server(variant, args),
        _ => panic!("no variant {variant}"),
    }
}

fn require_start(sql: &str, words: &[&str]) -> Result<(), String> {
    let allowed = words.iter().any(|word| sql.trim_start().to_uppercase().starts_with(word));
    if allowed { Ok(()) } else { Err(format!("only {} is allowed", words.join(" or "))) }
}
