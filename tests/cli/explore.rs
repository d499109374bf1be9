//! `--explore`, against servers whose tools a plain scan cannot call.

mod flow;
mod limits;
mod net;
mod unprompted;
mod upstream;

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Scan, list, scan_with};
use crate::twins::shared;

const KEY: &str = "shelf_Zk4Qm81vTr07LpXw52Ncd9Hb";

pub(crate) static API: LazyLock<Scan> = LazyLock::new(|| shared(scan_api(&[])));
pub(crate) static LOCAL: LazyLock<Scan> = LazyLock::new(|| shared(scan_local(&[])));

fn explore(args: &str, mut keys: Value, flags: &[&str]) -> Scan {
    keys["env"] = json!({ "SHELF_API_KEY": KEY });
    scan_with(&format!("explore {args}"), keys, &[&["--explore"], flags].concat())
}

pub(crate) fn scan_api(flags: &[&str]) -> Scan {
    let routing = json!({ "method": "GET", "url": "/v1/routing", "body": { "nearestDepot": "north" } });
    let slow = json!({ "net-caps": { "enabled": false }, "fs-size-cap": { "enabled": false } });
    explore("api", json!({ "rootless": true, "checks": slow, "explore": { "responses": [routing] } }), flags)
}

pub(crate) fn scan_local(flags: &[&str]) -> Scan {
    explore("local {sqlite_path}", json!({ "explore": { "programs": ["touch"] } }), flags)
}

/// What the tool was seen to touch.
#[track_caller]
fn reach<'s>(scan: &'s Scan, tool: &str) -> &'s Value {
    let Some(reach) = list(&scan.run()["reach"]).find(|reach| reach["tool"] == tool) else {
        panic!("no {tool} in {:#}", scan.run()["reach"])
    };
    reach
}
