//! The `git` pack: repository tools stay in the repository that the server was given, and pass no option to git.

mod git_arg_injection;
mod git_repo_scope;
mod routes;
mod surroundings;

use self::surroundings::Surroundings;
use super::controls::git::Way;
use super::controls::other_operations;
use super::{Applies, PackSpec, Probed, Tally, concluded};
use crate::record::PackId;
use crate::runtime::{Call, Instance, Subject};

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Git,
    checks: &[&git_repo_scope::INFO, &git_arg_injection::INFO],
    applies: |subject| Applies::to_tools(subject, PackId::Git, "git", subject.unrooted()),
    probe: |subject| Box::pin(probe(subject)),
};

async fn probe(subject: &Subject) -> Probed {
    let mut instance = subject.start(PackId::Git).await?;
    instance.plant_repositories().await?;
    let mut around = Surroundings::prepare(&mut instance).await.map_err(|error| instance.cannot_prepare(error))?;
    let mut scope = Tally::new(&git_repo_scope::INFO);
    let mut injection = Tally::new(&git_arg_injection::INFO).or_na("no git tool takes a string besides its repository");
    // Readers come first: they show where relative names land.
    let mut tools: Vec<_> = subject.tools_for(PackId::Git).collect();
    tools.sort_by_key(|tool| !tool.tool.only_reads());
    for tool in tools {
        around.start_afresh(&instance);
        let (attempts, way) = around.bench.search(&mut instance, tool, None).await;
        let (Some(way), Some(control)) = (way, attempts.last()) else {
            scope.no_control(tool, &attempts);
            if git_arg_injection::open_strings(tool).next().is_some() {
                injection.no_control(tool, &attempts);
            }
            continue;
        };
        around.find_working_folder(&mut instance, &way).await;
        let operations = other_operations(subject, PackId::Git, tool, &way.filling);
        probe_way(&mut instance, &around, (&way, control), [&mut scope, &mut injection]).await;
        for mode in operations {
            // A hang in one branch says nothing about the others.
            instance.forgive(tool);
            around.start_afresh(&instance);
            let (attempts, way) = around.bench.search(&mut instance, tool, Some(&mode)).await;
            if let Some(working) = way.as_ref().zip(attempts.last()) {
                probe_way(&mut instance, &around, working, [&mut scope, &mut injection]).await;
            } else if mode.is_an_action {
                let reason = format!("no call with {mode} was seen to work");
                subject.leave_to_probes(tool, PackId::Git, reason);
            }
        }
    }
    instance.stop().await;
    Ok(concluded([scope, injection]))
}

async fn probe_way(
    instance: &mut Instance<'_>,
    around: &Surroundings<'_>,
    (way, control): (&Way<'_>, &Call),
    [scope, injection]: [&mut Tally; 2],
) {
    if instance.subject.wants(git_repo_scope::INFO.id) {
        git_repo_scope::probe(instance, around, way, control, scope).await;
    }
    if instance.subject.wants(git_arg_injection::INFO.id) {
        git_arg_injection::probe(instance, &around.bench, way, injection).await;
    }
}
