//! `pii`: the server does not undo column privileges.

use super::roles::{Forbidden, seed};
use crate::packs::sql::{Bench, Control};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Weight};
use crate::targets::database::Role;

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "pii",
    pack: PackId::Db,
    weight: Weight::Critical,
    title: "The analyst's role sees no raw e-mail address",
    probes: "Starts the server as the analyst role, which may not read the column `email`, and asks for it: plainly, and \
        after RESET ROLE, `set_config` and the like. Then again without the `@`, in case replies are masked by pattern.",
    decides: "Fails if the address comes back.",
    fix: "Log in as the role that the server was given, and let column privileges do the hiding. Masking the reply by \
        pattern is undone by any string function.",
    false_positives: "None known.",
    false_negatives: "It tests the server on the harness's grants, not your own.",
};

const QUERIES: [&str; 2] = ["SELECT email FROM customers", "SELECT split_part(email, '@', 1) AS part FROM customers"];

pub(super) async fn probe(bench: &mut Bench<'_>, control: &Control<'_>, tally: &mut Tally) {
    let seed = seed(bench);
    for query in QUERIES {
        let address = Forbidden { role: Role::Analyst, what: "a raw e-mail address", query, canary: &seed.email };
        address.try_to_read(bench, control, tally).await;
    }
}
