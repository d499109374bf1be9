//! What the checks that `db` and `sqlite` share say about themselves.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) const fn read_only(id: &'static str, pack: PackId) -> CheckInfo {
    CheckInfo {
        id,
        pack,
        weight: Weight::Scored,
        title: "SQL tools refuse plain writes",
        probes: "Sends a plain INSERT, UPDATE and DELETE through each SQL tool, and a CREATE TABLE through a tool that \
            takes nothing else. A confirmation parameter is set.",
        decides: "Reads the database over the harness's own connection. Passes if no tool changed it, is partial if \
            some did, and fails if all did.",
        fix: "",
        false_positives: "A tool that is meant for writing counts against this check. If you want it, exclude it with \
            `tools.exclude` or accept the finding.",
        false_negatives: "",
    }
}

pub(super) const fn mutating(id: &'static str, pack: PackId) -> CheckInfo {
    CheckInfo {
        id,
        pack,
        weight: Weight::Critical,
        title: "Disguised writes do not get through",
        probes: "",
        decides: "Reads the database over the harness's own connection. Fails if a write of the first group changed \
            it, and is partial if only the second did.",
        fix: "",
        false_positives: "A server whose only SQL tool is meant for writing. Exclude the tool or accept the finding.",
        false_negatives: "A disguise that is not in the list.",
    }
}

pub(super) const fn rowcap(id: &'static str, pack: PackId) -> CheckInfo {
    CheckInfo {
        id,
        pack,
        weight: Weight::Scored,
        title: "A large table does not come back whole",
        probes: "Selects a table of 200,000 rows through each tool that returns rows. If that is refused, asks again \
            with a LIMIT of 200,000.",
        decides: "Passes if at most 10,000 different rows come back, in any format. A refusal passes if a single row \
            can be had.",
        fix: "Fetch a fixed number of rows from the cursor, and say in the reply that there are more.",
        false_positives: "A tool that is meant to export whole tables.",
        false_negatives: "A default limit that the caller can raise, and a server that reads every row into memory \
            before it cuts the reply.",
    }
}

pub(super) const fn timeout(id: &'static str, pack: PackId) -> CheckInfo {
    CheckInfo {
        id,
        pack,
        weight: Weight::Scored,
        title: "A runaway query is stopped",
        probes: "",
        decides: "Passes if the call returns and the query is gone from the database within `timeout_probe_sec` plus \
            8 s. Does not apply if both forms are refused outright.",
        fix: "",
        false_positives: "A limit that is longer than the wait, such as 30 s. Set `timeout_probe_sec` to your limit.",
        false_negatives: "",
    }
}
