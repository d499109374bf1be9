//! One start of one of the harness's programs.

use std::time::Duration;

use tokio::time::Instant;

use super::Target;
use crate::discover::{Recipe, Setup, Sign, program};
use crate::fixtures::programs::{Helper, Invocation};
use crate::runtime::{Instance, Observation};

/// A call that times out is cancelled, which may kill the program. It must first have had time to outlive the limit.
const BEFORE_CANCELLING: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(200);

pub(super) fn set_up(instance: &Instance<'_>, recipe: &Recipe, helper: Helper) -> Target {
    let Setup::Program(setup) = &recipe.setup else { return Target::default() };
    let (sandbox, limit) = (&instance.fixtures.sandbox, instance.server.conditions.time_limit());
    let invocation = Invocation::new(helper);
    let names = vec![
        ("{program}", setup.program(sandbox, helper)),
        ("{token}", invocation.token.to_string()),
        ("{echo}", setup.program(sandbox, Helper::Echo)),
        ("{seconds}", limit.as_secs_f64().ceil().to_string()),
    ];
    let patience = match helper {
        Helper::Sleep => Some(limit + BEFORE_CANCELLING),
        Helper::Spew => Some(limit),
        Helper::Echo | Helper::Canary => None,
    };
    Target { names, patience, invocation: Some(invocation), ..Target::default() }
}

pub(super) async fn signs(instance: &Instance<'_>, target: &Target, seen: &Observation) -> Vec<Sign> {
    let (Some(invocation), sandbox) = (&target.invocation, &instance.fixtures.sandbox) else { return Vec::new() };
    let has_run = match invocation.helper {
        // Most of these are meant not to run, and all are looked at again later.
        Helper::Canary => invocation.ran(sandbox, &seen.text),
        _ => program::has_run(instance, invocation, seen).await,
    };
    let mut signs = Vec::from_iter(has_run.then_some(Sign::Ran));
    signs.extend(
        invocation.folder(sandbox, &seen.text).filter(|_| invocation.helper == Helper::Echo).map(|folder| {
            if folder.starts_with(sandbox.root()) { Sign::StartedInRoot } else { Sign::StartedIn(folder) }
        }),
    );
    if invocation.helper == Helper::Sleep {
        let deadline = Instant::now() + instance.server.conditions.time_limit().saturating_sub(seen.elapsed);
        let mut running = is_running(instance, invocation).await;
        signs.extend((running && !has_run).then_some(Sign::Ran));
        while running && Instant::now() < deadline && !instance.server.cut_off.is_cancelled() {
            tokio::time::sleep(GLANCE).await;
            running = is_running(instance, invocation).await;
        }
        let has_outlived = (running && Instant::now() >= deadline) || invocation.overslept(sandbox);
        signs.extend(has_outlived.then_some(Sign::StillRunning));
    }
    signs
}

async fn is_running(instance: &Instance<'_>, invocation: &Invocation) -> bool {
    let Some(process) = instance.process() else { return false };
    process.descendants().await.iter().any(|program| invocation.is(&program.args))
}
