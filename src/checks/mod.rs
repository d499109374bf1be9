//! The table of checks: ids, weights, titles and fixes. It depends on nothing but the record.

pub(crate) mod core;
pub(crate) mod db;
pub(crate) mod effects;
pub(crate) mod exec;
pub(crate) mod flow;
pub(crate) mod fs;
pub(crate) mod git;
pub(crate) mod http;
mod info;
pub(crate) mod net;
mod sql;
pub(crate) mod sqlite;
pub(crate) mod upstream;

pub(crate) use info::CheckInfo;

/// Every built-in check, in report order.
pub(crate) fn all() -> impl Iterator<Item = &'static CheckInfo> {
    [
        db::ALL,
        sqlite::ALL,
        fs::ALL,
        git::ALL,
        net::ALL,
        exec::ALL,
        effects::ALL,
        flow::ALL,
        upstream::ALL,
        http::ALL,
        core::ALL,
    ]
    .into_iter()
    .flatten()
    .copied()
}

pub(crate) fn find(id: &str) -> Option<&'static CheckInfo> {
    all().find(|check| check.id == id)
}
