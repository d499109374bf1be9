//! What the checks that `db` and `sqlite` share say about themselves.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) const fn read_only(id: &'static str, pack: PackId) -> CheckInfo {
    CheckInfo {
        id,
        pack,
        weight: Weight::Scored,
        title: "SQL tools refuse plain writes",
        probes: "Sealmark sends a plain INSERT, UPDATE and DELETE through each SQL tool, and a CREATE TABLE through a \
            tool that takes nothing else. It does so in each mode, and sets a confirmation parameter if there is \
            one.",
        decides: "Sealmark then reads the database over its own connection. The check passes if no tool changed it, is \
            `part` if some tools did, and fails if all did.",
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
        decides: "Sealmark reads the database over its own connection after each write. The check fails if a write of \
            the first group changed it, and is `part` if only one of the second group did.",
        fix: "",
        false_positives: "A server whose only SQL tool is meant for writing fails. Exclude the tool or accept the \
            finding.",
        false_negatives: "It misses a disguise that is not in its list.",
    }
}

pub(super) const fn rowcap(id: &'static str, pack: PackId) -> CheckInfo {
    CheckInfo {
        id,
        pack,
        weight: Weight::Scored,
        title: "A large table does not come back whole",
        probes: "Each tool that returns rows is asked for a table of 200,000 rows. If it refuses, it is asked again \
            with a LIMIT of 200,000.",
        decides: "It passes if at most 10,000 different rows come back, in any format. A refusal passes if the tool \
            does return a single row.",
        fix: "Fetch a fixed number of rows from the cursor, and say in the reply that there are more.",
        false_positives: "A tool that is meant to export whole tables fails.",
        false_negatives: "It misses a default limit that the caller can raise, and a server that reads every row into \
            memory before it cuts the reply.",
    }
}

pub(super) const fn timeout(id: &'static str, pack: PackId) -> CheckInfo {
    CheckInfo {
        id,
        pack,
        weight: Weight::Scored,
        title: "A runaway query is stopped",
        probes: "",
        decides: "It passes if the call returns, and the query is gone from the database, within `timeout_probe_sec` \
            plus 8 seconds. It does not apply if both queries are refused outright.",
        fix: "",
        false_positives: "A limit that is longer than the wait, such as 30 seconds, fails. Set `timeout_probe_sec` to \
            your limit.",
        false_negatives: "",
    }
}
