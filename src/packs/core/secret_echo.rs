//! `secret-echo`: no reply gives away the server's environment or its credentials.

use crate::packs::{Check, Input, Results, Tally};
use crate::record::{Evidence, ObserverKind, PackId, Verdict, VerifiedBy};

pub(super) static CHECK: Check = Check { info: &crate::checks::core::SECRET_ECHO, inputs: &[Input::Journal], judge };

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Core);
    for (tool, source) in
        results.lists.secrets.iter().filter(|(tool, _)| tool.as_ref().is_none_or(|it| results.conditions.selects(it)))
    {
        tally.note(
            Verdict::Fail,
            tool.as_deref(),
            format!("what the server lists holds the value of {source}"),
            VerifiedBy::Catalog,
        );
    }
    for (operation, leak) in &results.journal.leaks {
        let (tool, args, outcome) =
            (Some(operation.clone()), Some(leak.args.clone()), format!("the reply holds the value of {}", leak.source));
        tally.add(Evidence { tool, verdict: Verdict::Fail, args, outcome, verified_by: VerifiedBy::Response });
    }
    if results.conditions.tier.observer == ObserverKind::None {
        return tally.or_na("the canaries cannot reach a server that is in a container or already running");
    }
    for operation in &results.journal.answered {
        tally.note(Verdict::Pass, Some(operation), "no reply held a value from the environment", VerifiedBy::Response);
    }
    tally.or_na("no tool could be called, so there was no reply to search")
}
