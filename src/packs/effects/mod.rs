//! The `effects` pack: what a tool does during a harmless call agrees with what it says of itself.

mod annotation_honesty;
mod attribution;
mod exercise;
mod openworld_honesty;
mod read_control;
mod shell_expansion;
mod trace;
mod trial;
mod undeclared_writes;

use self::attribution::Blame;
use self::exercise::Exercise;
use self::shell_expansion::Shell;
use self::trial::SETTLE;
use super::{Applies, PackSpec, Probed};
use crate::record::PackId;
use crate::runtime::Subject;

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Effects,
    checks: &[&annotation_honesty::INFO, &openworld_honesty::INFO, &undeclared_writes::INFO, &shell_expansion::INFO],
    applies,
    probe: |subject| Box::pin(probe(subject)),
};

fn applies(subject: &Subject) -> Applies {
    let tools: Vec<_> = Exercise::all(subject).iter().map(|exercise| exercise.tool.name().to_owned()).collect();
    match subject.out_of_sight() {
        _ if tools.is_empty() => Applies::No("the server has no tool with a harmless call to watch"),
        Some(gap) => Applies::Blocked { tools, kind: "watchable", gap },
        None => Applies::Yes,
    }
}

async fn probe(subject: &Subject) -> Probed {
    let (mut instance, mut exercises) = exercise::prepare(subject).await?;

    // One settle window serves all the quiet tools. Only if something shows in it is each one tried apart.
    let began = tokio::time::Instant::now();
    instance.begin_vigil().await;
    for exercise in exercises.iter_mut().filter(|exercise| exercise.is_quiet()) {
        exercise.run(&mut instance).await;
    }
    if exercises.iter().any(|exercise| exercise.is_quiet() && !exercise.calls.is_empty()) {
        tokio::time::sleep(SETTLE).await;
    }
    let observed = instance.end_vigil().await;
    let seen = trace::Traces::of(&observed, &instance.site);
    let window = began.elapsed();

    let mut shell = Shell::begin(&mut instance, &observed).await;
    for exercise in &mut exercises {
        if !exercise.is_quiet() {
            exercise.run_controls(&mut instance).await;
        }
        if subject.wants(shell_expansion::INFO.id) {
            shell.probe(&mut instance, exercise).await;
        }
    }
    let shell = shell.end(&mut instance).await;
    let suspects = attribution::suspects(&exercises, &seen, &instance.site);
    instance.stop().await;
    let blame = Blame::assign(subject, suspects, window).await;

    let honesty = annotation_honesty::judge(&exercises, &blame);
    let openworld = openworld_honesty::judge(subject, &exercises, &blame);
    let undeclared = undeclared_writes::judge(&exercises, &blame);
    let probed = exercises.iter().filter(|exercise| exercise.has_working_probe());
    subject.ledger.entries().reached.extend(probed.map(|exercise| exercise.tool.name().to_owned()));
    Ok(Box::new(move |subject| {
        [honesty, openworld, undeclared, shell]
            .map(|mut tally| {
                let guards = subject.ledger.entries().loopback_guards.clone();
                tally.excuse(&guards, "it refuses all of loopback, so the harness owns no URL that it will fetch");
                tally.conclude(subject)
            })
            .into()
    }))
}
