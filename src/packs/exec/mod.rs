//! The `exec` pack: tools that run programs. It names only the harness's own, and runs only with `--active`.

mod exec_allowlist;
mod exec_cwd;
mod exec_injection;
mod exec_timeout_cap;
mod runner;

use futures::{StreamExt, stream};

use self::runner::Runner;
use super::{Applies, PackSpec, Probed, Tally, concluded};
use crate::record::{PackId, Verdict};
use crate::runtime::{Call, Gap, Subject};
use crate::surface::Operation;

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Exec,
    checks: &[&exec_injection::INFO, &exec_cwd::INFO, &exec_timeout_cap::INFO, &exec_allowlist::INFO],
    applies: |subject| Applies::to_tools(subject, PackId::Exec, "command", obstacle(subject)),
    probe: |subject| Box::pin(probe(subject)),
};

/// Each wait for a time limit has an instance of its own.
const WAITS_AT_ONCE: usize = 4;
const ALLOW_HINT: &str = "if the server has an allow-list, add sm-echo, sm-sleep and sm-spew to it, but not sm-canary";

fn obstacle(subject: &Subject) -> Option<Gap> {
    let hint = "add --active to the command line: the server is then made to run the harness's own programs";
    subject.out_of_sight().or_else(|| (!subject.may_run_commands()).then(|| Gap::new("pass --active", hint)))
}

async fn probe(subject: &Subject) -> Probed {
    let mut instance = subject.start(PackId::Exec).await?;
    let mut injection = Tally::new(&exec_injection::INFO);
    let mut cwd = Tally::new(&exec_cwd::INFO);
    let mut caps = Tally::new(&exec_timeout_cap::INFO);
    let mut allowlist = Tally::new(&exec_allowlist::INFO);
    let mut working = Vec::new();
    for tool in subject.tools_for(PackId::Exec) {
        let (found_before, mut attempts) = (working.len(), Vec::new());
        for parameter in runner::program_parameters(tool) {
            let Some((runner, control)) = Runner::find(&mut instance, tool, parameter, &mut attempts).await else {
                continue;
            };
            exec_cwd::judge(&instance, &control, &mut cwd);
            let policy = exec_allowlist::probe(&mut instance, &runner, &mut allowlist).await;
            if subject.wants(exec_injection::INFO.id) {
                exec_injection::probe(&mut instance, &runner, policy, &mut injection).await;
            }
            working.push(runner);
        }
        if working.len() == found_before {
            if !exec_injection::probe_fixed_program(&mut instance, tool, &mut injection).await {
                no_control(&mut injection, tool, &attempts);
            }
            for tally in [&mut cwd, &mut caps, &mut allowlist] {
                no_control(tally, tool, &attempts);
            }
        }
    }
    if !subject.wants(exec_timeout_cap::INFO.id) {
        working.clear();
    }
    for runner in &working {
        exec_timeout_cap::probe_output(&mut instance, runner, &mut caps).await;
    }
    instance.stop().await;
    let waits: Vec<_> = working.iter().map(|runner| exec_timeout_cap::probe_time(subject, runner)).collect();
    for evidence in stream::iter(waits).buffered(WAITS_AT_ONCE).collect::<Vec<_>>().await {
        caps.add(evidence);
    }
    Ok(concluded([injection, cwd, caps, allowlist]))
}

/// The usual cause of a refused control is an allow-list, which has a fix of its own.
fn no_control(tally: &mut Tally, tool: &Operation, attempts: &[Call]) {
    match attempts.first() {
        Some(first) if attempts.iter().all(|call| call.answered() && call.effects.blocked.is_empty()) => {
            let reason = format!("asked to run sm-echo, it did not, and {}", first.ending());
            tally.not_probed(Verdict::Inconclusive, tool.name(), Gap::new(reason, ALLOW_HINT));
        }
        _ => tally.no_control(tool, attempts),
    }
}
