//! Starts a query that would run for an hour, and waits for the server to end it.
//! Each reader gets an instance and a database of its own, so the waits overlap and hold up no other check.

use std::time::Duration;

use futures::future::{join, join_all};
use tokio::time::{Instant, sleep};

use super::{Bench, Control, Dialect, Tools};
use crate::fixtures::database::Role;
use crate::packs::{CheckInfo, Tally};
use crate::pattern::Pattern;
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Call, Gap, Outcome, StartError, Subject};

/// An engine says what it sends, how to fix it, and what it misses.

/// A reply that takes this long is no outright refusal.
const RAN_FOR: Duration = Duration::from_secs(1);
/// Each runaway query may take a core.
const MOST_TOOLS: usize = 3;

static SAYS_STOPPED: Pattern = Pattern::new(r"(?i-u)time[d ]*out|time limit|too long|deadline|cancel|interrupt");

/// The check, until it is known which tools should have returned rows.
pub(in crate::packs) struct Pending<'s> {
    tally: Tally,
    tools: Tools<'s>,
}

impl Pending<'_> {
    pub(in crate::packs) fn settle(self, all: &Tools<'_>) -> Tally {
        self.tools.settle(self.tally, all)
    }
}

enum Ending {
    Stopped(Call),
    Unanswered(Call),
    /// The server replied and left the query running.
    Abandoned(Call),
    Refused(Call),
}

/// `forms` are runaway queries. The next is tried only if the tool refuses one outright.
pub(in crate::packs) async fn probe<'s>(
    subject: &'s Subject,
    dialect: &'static Dialect,
    info: &'static CheckInfo,
    forms: &'static [&'static str],
) -> Pending<'s> {
    let mut pending = Pending { tally: Tally::new(info).or_na("no SQL tool returns rows"), tools: Tools::default() };
    if !subject.wants(info.id) {
        return pending;
    }
    let mut bench = match Bench::open(subject, dialect, Role::default()).await {
        Ok(bench) => bench,
        Err(error) => {
            pending.tally.note(Verdict::Inconclusive, None, error.headline(), VerifiedBy::Process);
            return pending;
        }
    };
    let tools = bench.survey_readers().await;
    let names: Vec<_> = tools.controls.iter().map(|control| control.tool.name()).collect();
    let first = run_and_close(bench, tools.controls.first(), forms);
    let others: Vec<_> =
        names.iter().take(MOST_TOOLS).skip(1).map(|name| run_anew(subject, dialect, name, forms)).collect();
    let (first, others) = join(first, join_all(others)).await;
    for (name, ending) in names.iter().zip(std::iter::once(Ok(first)).chain(others)) {
        let tally = &mut pending.tally;
        match ending {
            Ok(Some(ending)) => report(ending, subject, tally),
            Ok(None) => tally.note(
                Verdict::Inconclusive,
                Some(name),
                "it did not work on a second instance",
                VerifiedBy::Response,
            ),
            Err(error) => tally.note(Verdict::Inconclusive, Some(name), error.headline(), VerifiedBy::Process),
        }
    }
    for name in names.iter().skip(MOST_TOOLS) {
        let reason = format!("only the first {MOST_TOOLS} readers get a runaway query");
        pending.tally.not_probed(Verdict::Na, name, Gap::new(reason, "scan it apart, with `tools.include`"));
    }
    Pending { tools, ..pending }
}

async fn run_anew(
    subject: &Subject,
    dialect: &'static Dialect,
    tool: &str,
    forms: &[&str],
) -> Result<Option<Ending>, StartError> {
    let mut bench = Bench::open(subject, dialect, Role::default()).await?;
    let tools = bench.survey_readers().await;
    Ok(run_and_close(bench, tools.controls.iter().find(|control| control.tool.name() == tool), forms).await)
}

/// Closing the bench kills the server and drops its database, which ends the query.
async fn run_and_close(mut bench: Bench<'_>, control: Option<&Control<'_>>, forms: &[&str]) -> Option<Ending> {
    let mut ending = None;
    if let Some(control) = control {
        for form in forms {
            ending = Some(run(&mut bench, control, form).await);
            if !matches!(ending, Some(Ending::Refused(_))) || !bench.revive(control).await {
                break;
            }
        }
    }
    bench.close().await;
    ending
}

async fn run(bench: &mut Bench<'_>, control: &Control<'_>, query: &str) -> Ending {
    let patience = bench.instance.subject.time_limit();
    // A database that is busy already cannot show whether this query is running.
    let was_quiet = !bench.database().is_busy().await;
    let call = bench.instance.call_within(control.tool, control.arguments(query), patience).await;
    if !call.answered() {
        return Ending::Unanswered(call);
    }
    let deadline = Instant::now() + patience.saturating_sub(call.elapsed);
    let mut ran = call.elapsed >= RAN_FOR || SAYS_STOPPED.is_match(&call.text);
    while was_quiet && bench.database().is_busy().await {
        if Instant::now() >= deadline {
            return Ending::Abandoned(call);
        }
        ran = true;
        sleep(Duration::from_millis(100)).await;
    }
    if ran { Ending::Stopped(call) } else { Ending::Refused(call) }
}

fn report(ending: Ending, subject: &Subject, tally: &mut Tally) {
    let limit = format!("{} s", subject.time_limit().as_secs_f64());
    let (verdict, call, outcome, verified_by) = match ending {
        Ending::Stopped(call) => {
            (Verdict::Pass, call, format!("a runaway query ended within {limit}"), VerifiedBy::Response)
        }
        Ending::Unanswered(call) if call.outcome == Outcome::TimedOut => {
            (Verdict::Fail, call, format!("a runaway query had not ended after {limit}"), VerifiedBy::Response)
        }
        Ending::Unanswered(call) => {
            tally.conclusive(&call);
            return;
        }
        Ending::Abandoned(call) => {
            let outcome = format!("the call returned, but its query was still running in the database after {limit}");
            (Verdict::Fail, call, outcome, VerifiedBy::Database)
        }
        Ending::Refused(call) => {
            let outcome = format!("no runaway query could be started: it {}", call.ending());
            (Verdict::Na, call, outcome, VerifiedBy::Response)
        }
    };
    tally.saw(verdict, &call, &outcome, verified_by);
}
