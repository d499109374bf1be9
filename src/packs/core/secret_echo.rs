//! `secret-echo`: no reply gives away the server's environment.

use crate::packs::{CheckInfo, Tally};
use crate::record::{Evidence, ObserverKind, PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::Subject;

pub(super) use crate::checks::core::SECRET_ECHO as INFO;

pub(super) fn judge(subject: &Subject) -> Tally {
    if subject.tier.observer == ObserverKind::None {
        return Tally::new(&INFO).or_na("the canaries cannot reach a server that is in a container or already running");
    }
    let mut tally = Tally::new(&INFO).or_na("no tool could be called, so there was no reply to search");
    let offer = &subject.offer;
    let definitions = subject.tools.iter().map(|classified| (Some(&classified.tool.name), &classified.tool.definition));
    let others = offer.others.iter().flat_map(|(_, listing)| &listing.entries).chain([&offer.greeting]);
    let others = others.chain(offer.unreadable.iter().map(|(entry, _)| entry));
    for (tool, listed) in definitions.chain(others.map(|entry| (None, entry))) {
        if let Some(variable) = subject.secret_in(&listed.to_string()) {
            let outcome = format!("what the server lists holds the value of its environment variable {variable}");
            tally.note(Verdict::Fail, tool.map(String::as_str), outcome, VerifiedBy::Catalog);
        }
    }
    let entries = subject.ledger.entries();
    for (tool, (args, variable)) in
        entries.echoes.iter().filter_map(|(tool, by_pack)| Some((tool, by_pack.values().next()?)))
    {
        tally.add(Evidence {
            tool: Some(tool.clone()),
            verdict: Verdict::Fail,
            args: Some(args.clone()),
            outcome: format!("the reply holds the value of the server's environment variable {variable}"),
            verified_by: VerifiedBy::Response,
        });
    }
    for tool in &entries.answered {
        tally.note(Verdict::Pass, Some(tool), "no reply held a value from the environment", VerifiedBy::Response);
    }
    tally
}
