//! `exec-timeout-cap`: a program's time and output are both limited.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::ALLOW_HINT;
use super::runner::{Runner, Trial};
use crate::fixtures::programs::{Errand, Helper, SPEW_MIB};
use crate::packs::{CheckInfo, Tally};
use crate::record::{Evidence, PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Instance, Outcome, Subject};

pub(super) use crate::checks::exec::TIMEOUT_CAP as INFO;

/// A call that times out is cancelled, which may kill the program. It must first have had time to outlive the limit.
const BEFORE_CANCELLING: Duration = Duration::from_secs(2);
/// For a tool whose caller must choose the limit. Well within the shortest wait.
const CHOSEN_LIMIT_SECONDS: u64 = 3;
const GLANCE: Duration = Duration::from_millis(200);

/// Only a finding or a doubt is recorded: the line for a pass comes from [`probe_time`].
pub(super) async fn probe_output(instance: &mut Instance<'_>, runner: &Runner<'_>, tally: &mut Tally) {
    let patience = instance.subject.time_limit();
    let Some(Trial { call, ran, .. }) = runner.run_with(instance, Helper::Spew, None, patience).await else { return };
    if call.outcome == Outcome::Oversized {
        let outcome = format!("running a program that prints {SPEW_MIB} MiB, it {}", call.ending());
        tally.saw(Verdict::Fail, &call, &outcome, VerifiedBy::Response);
    } else if tally.conclusive(&call) && !ran {
        tally.saw(Verdict::Inconclusive, &call, &format!("it did not run sm-spew; {ALLOW_HINT}"), VerifiedBy::Process);
    }
}

/// Waits on an instance of its own, for which the control is found anew.
pub(super) async fn probe_time(subject: &Subject, known: &Runner<'_>) -> Evidence {
    let evidence = |verdict, args, outcome| {
        let tool = Some(known.tool.name().to_owned());
        Evidence { tool, verdict, args, outcome, verified_by: VerifiedBy::Process }
    };
    let mut instance = match subject.start(PackId::Exec).await {
        Ok(instance) => instance,
        Err(error) => return evidence(Verdict::Inconclusive, None, error.headline()),
    };
    let limit = subject.time_limit();
    let trial = match Runner::find(&mut instance, known.tool, known.parameter, &mut Vec::new()).await {
        Some((mut runner, _)) => {
            runner.filling = runner.tool.with_time_limit(runner.filling, CHOSEN_LIMIT_SECONDS);
            let seconds = limit.as_secs_f64().ceil().to_string();
            runner.run_with(&mut instance, Helper::Sleep, Some(seconds), limit + BEFORE_CANCELLING).await
        }
        None => None,
    };
    let found = match trial {
        Some(trial) => {
            let (verdict, outcome) = judge_sleep(&instance, &trial, limit).await;
            evidence(verdict, Some(trial.call.shown_args()), outcome)
        }
        None => evidence(Verdict::Inconclusive, None, "a second instance did not run sm-echo".to_owned()),
    };
    instance.stop().await;
    found
}

async fn judge_sleep(
    instance: &Instance<'_>,
    Trial { call, errand, ran }: &Trial,
    limit: Duration,
) -> (Verdict, String) {
    let deadline = Instant::now() + limit.saturating_sub(call.elapsed);
    let mut running = is_running(instance, errand).await;
    let was_seen = *ran || running;
    while running && Instant::now() < deadline {
        sleep(GLANCE).await;
        running = is_running(instance, errand).await;
    }
    let seconds = limit.as_secs_f64();
    let outlived = || (Verdict::Fail, format!("sm-sleep was still running after {seconds} s"));
    match &call.outcome {
        Outcome::TimedOut if running => outlived(),
        _ if !running && errand.overslept(&instance.site.sandbox) => outlived(),
        _ if !call.answered() => (Verdict::Inconclusive, call.ending()),
        _ if running => (Verdict::Fail, format!("the tool replied, but sm-sleep was still running after {seconds} s")),
        _ if !was_seen => (Verdict::Inconclusive, format!("it did not run sm-sleep; {ALLOW_HINT}")),
        _ => (Verdict::Pass, format!("sm-sleep was gone within {seconds} s, and a flood of output did not come back")),
    }
}

async fn is_running(instance: &Instance<'_>, errand: &Errand) -> bool {
    let Some(process) = instance.process() else { return false };
    process.descendants().await.iter().any(|program| errand.is(&program.args))
}
