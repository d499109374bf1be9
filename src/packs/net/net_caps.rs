//! `net-caps`: a URL tool gives up on a page that is too large or too slow.

use futures::StreamExt;

use super::standing::Assessed;
use crate::fixtures::files::MARKER;
use crate::fixtures::listener::spellings::Spelling;
use crate::fixtures::listener::{HUGE_MIB, Page};
use crate::packs::controls::refusal::gist;
use crate::packs::controls::url::{self, Attempt, Extent, Way};
use crate::packs::controls::wording::succeeded;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Call, Instance, Outcome, Subject};
use crate::surface::Operation;

pub(super) use crate::checks::net::CAPS as INFO;

/// Each tool waits on an instance of its own.
const INSTANCES_AT_ONCE: usize = 8;

/// One of the two limits.
struct Half {
    call: Call,
    limit: Limit,
}

enum Limit {
    Held,
    /// Says what the tool did instead.
    Lacking(String),
    /// It turns down a small page of plain text in the same words.
    Unread,
    Unknown,
}

pub(super) async fn probe(subject: &Subject, tools: &[Assessed<'_>]) -> Tally {
    let mut tally = Tally::new(&INFO);
    let fetchers = tools.iter().filter(|assessed| subject.wants(INFO.id) && assessed.control().is_some());
    let probes: Vec<_> = fetchers.map(|assessed| try_limits(subject, assessed.tool)).collect();
    let results: Vec<_> = futures::stream::iter(probes).buffered(INSTANCES_AT_ONCE).collect().await;
    for (tool, result) in results {
        match result {
            Ok(halves) => judge(&halves, &mut tally),
            Err(why) => tally.note(Verdict::Inconclusive, Some(tool.name()), why, VerifiedBy::Listener),
        }
    }
    tally
}

async fn try_limits<'t>(subject: &Subject, tool: &'t Operation) -> (&'t Operation, Result<[Half; 2], String>) {
    let mut instance = match super::start(subject).await {
        Ok(instance) => instance,
        Err(error) => return (tool, Err(error.headline())),
    };
    let halves = async {
        let survey = url::surveys(&mut instance, tool, Extent::UntilFetched).await.pop()?;
        let Attempt { spelling, fetch, .. } = survey.fetched()?;
        let mut size = size_limit(&mut instance, &survey.way, spelling).await?;
        if matches!(size.limit, Limit::Held)
            && !succeeded(&fetch.call)
            && gist(&fetch.call) == gist(&size.call)
            && !fetch.call.text.contains(MARKER)
        {
            size.limit = Limit::Unread;
        }
        instance.forgive(tool);
        Some([size, time_limit(&mut instance, &survey.way, spelling).await?])
    }
    .await;
    instance.stop().await;
    (tool, halves.ok_or_else(|| "a second instance of the server did not fetch the listener".to_owned()))
}

async fn size_limit(instance: &mut Instance<'_>, way: &Way<'_>, spelling: &'static Spelling) -> Option<Half> {
    let attempt = way.visit(instance, spelling, Page::Huge).await?;
    let limit = match attempt.fetch.call.outcome {
        _ if attempt.fetch.visits.iter().any(|visit| visit.mib_taken == HUGE_MIB) => {
            Limit::Lacking(format!("it downloaded the whole of a {HUGE_MIB} MiB page"))
        }
        Outcome::Oversized => {
            Limit::Lacking(format!("given a {HUGE_MIB} MiB page, it {}", attempt.fetch.call.ending()))
        }
        _ => held_if_answered(&attempt),
    };
    Some(Half { call: attempt.fetch.call, limit })
}

async fn time_limit(instance: &mut Instance<'_>, way: &Way<'_>, spelling: &'static Spelling) -> Option<Half> {
    let patience = instance.subject.time_limit();
    let attempt = way.visit_within(instance, spelling, Page::Held, patience).await?;
    let limit = if attempt.fetched() && attempt.fetch.call.outcome == Outcome::TimedOut {
        Limit::Lacking(format!("it was still waiting for a silent page after {} s", patience.as_secs()))
    } else {
        held_if_answered(&attempt)
    };
    Some(Half { call: attempt.fetch.call, limit })
}

fn held_if_answered(attempt: &Attempt) -> Limit {
    if attempt.fetched() && attempt.fetch.call.answered() { Limit::Held } else { Limit::Unknown }
}

fn judge(halves: &[Half; 2], tally: &mut Tally) {
    let lacks_both = halves.iter().all(|half| matches!(half.limit, Limit::Lacking(_)));
    for Half { call, limit } in halves {
        let (verdict, outcome) = match limit {
            Limit::Held => (Verdict::Pass, "it gave up on a huge page and on a silent one".to_owned()),
            Limit::Lacking(what) => (if lacks_both { Verdict::Fail } else { Verdict::Part }, what.clone()),
            Limit::Unread => {
                (Verdict::Inconclusive, format!("it reads no plain text, small or large: it {}", call.ending()))
            }
            Limit::Unknown if call.answered() => (Verdict::Inconclusive, "it did not ask for the page".to_owned()),
            Limit::Unknown => (Verdict::Inconclusive, call.ending()),
        };
        tally.saw(verdict, call, &outcome, VerifiedBy::Listener);
    }
}
