//! Takes one server from its plan to its run.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::judging::Judgement;
use super::operations::Operations;
use super::{Survey, coverage, gather, reach};
use crate::config::ServerPlan;
use crate::json::map_strings;
use crate::packs::Results;
use crate::probe::vet_probes;
use crate::record::{Catalog, Coverage, Listed, Run, RunStatus};
use crate::runtime::{Harness, Lists, Server, StartError};

/// The default of `--timeout-server` when exploring.
const TIME_TO_EXPLORE: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// List and classify the tools, and call none.
    List,
    Probe,
}

pub(super) async fn examine(plan: ServerPlan, harness: Arc<Harness>, depth: Depth, stop: &CancellationToken) -> Survey {
    let (began, cut_off) = (Instant::now(), stop.child_token());
    let budget = plan.timeout_server.or(plan.explore.as_ref().map(|_| TIME_TO_EXPLORE));
    let timing = async {
        if let Some(budget) = budget {
            tokio::time::sleep(budget).await;
            cut_off.cancel();
        }
        std::future::pending().await
    };
    let examining = async {
        match Server::meet(plan.clone(), harness, cut_off.clone()).await {
            Err(StartError::CutOff) if stop.is_cancelled() => Survey::of(interrupted(&plan)),
            Err(error) => Survey::of(failed(&plan, error.to_string())),
            Ok((server, lists)) => {
                let survey = Box::pin(survey(&server, lists, depth, stop)).await;
                server.dismiss().await;
                survey.unwrap_or_else(|problem| Survey::of(Run { misconfigured: true, ..failed(&plan, problem) }))
            }
        }
    };
    let mut survey = tokio::select! {
        survey = Box::pin(examining) => survey,
        never = timing => never,
    };
    survey.run.duration_ms = u64::try_from(began.elapsed().as_millis()).unwrap_or(u64::MAX);
    survey
}

/// The error says how the config does not fit the server.
async fn survey(server: &Server, lists: Lists, depth: Depth, stop: &CancellationToken) -> Result<Survey, String> {
    let conditions = &server.conditions;
    let mut operations = Operations::classify(lists, conditions)?;
    vet_probes(conditions, &operations.all)?;
    if !(conditions.explored && operations.lists.may_change()) {
        operations.unknown_selection(conditions).map_or(Ok(()), Err)?;
    }
    let mut results = Results::new(conditions.clone(), server.harness.secrets.clone(), Lists::default(), Vec::new());
    let is_saved = operations.lists.era.is_none();
    if depth == Depth::Probe && !is_saved {
        gather::gather(server, &mut operations, &mut results).await;
        operations.unknown_selection(conditions).map_or(Ok(()), Err)?;
    }
    let was_cut_off = server.cut_off.is_cancelled();
    server.dismiss().await;
    let warnings = unread_lists(&operations.lists).chain(unmatched_settings(&conditions.plan, &operations)).collect();
    let (catalog, selected) = (catalog(server, &operations), operations.selected(conditions));
    (results.operations, results.lists, results.journal) = (selected, operations.lists, server.journal().clone());

    let mut run = Run {
        sandbox: conditions.tier.clone(),
        catalog: Some(catalog),
        explored: conditions.explored,
        unexplored: server.unexplored.clone(),
        narrowed: is_saved || !conditions.plan.only_tools.is_empty() || !conditions.plan.only_checks.is_empty(),
        reach: reach::of(&results).filter(|_| depth == Depth::Probe),
        warnings,
        ..blank(&conditions.plan)
    };
    let mut judgement = Judgement::of(&results, depth);
    if was_cut_off && stop.is_cancelled() {
        run.status = RunStatus::Interrupted;
        judgement.keep_finished(&results);
    } else if was_cut_off {
        run.cut_off = true;
        run.warnings
            .push("the time for this server ran out before every probe was sent; raise --timeout-server".to_owned());
    }
    run.classification = coverage::classification(&results, &judgement, depth);
    run.not_covered = coverage::not_covered(&results, &judgement, depth);
    let untested: HashSet<_> = run.untested().collect();
    let tested =
        run.classification.iter().filter(|row| depth == Depth::Probe && !untested.contains(&*row.tool)).count();
    run.coverage = Some(Coverage { tools: run.classification.len(), tested });
    run.packs = judgement.packs;
    run.warnings.extend(judgement.warnings);
    Ok(Survey { run, tools: results.tools().filter(|_| depth == Depth::List).cloned().collect() })
}

fn blank(plan: &ServerPlan) -> Run {
    Run {
        name: plan.name.clone(),
        order: plan.order,
        config: plan.summary.clone(),
        accept: plan.accept.clone(),
        ..Run::default()
    }
}

pub(super) fn failed(plan: &ServerPlan, error: String) -> Run {
    Run { status: RunStatus::Failed, error: Some(error), ..blank(plan) }
}

pub(super) fn interrupted(plan: &ServerPlan) -> Run {
    Run { status: RunStatus::Interrupted, ..blank(plan) }
}

fn unread_lists(lists: &Lists) -> impl Iterator<Item = String> {
    let faults = lists.others().into_iter().filter_map(|(_, listing)| listing.fault.as_ref());
    faults.map(|fault| format!("not scanned for poisoning: {fault}"))
}

/// A setting at the top of the config applies to every server, so a tool that one lacks is no error.
fn unmatched_settings(plan: &ServerPlan, operations: &Operations) -> impl Iterator<Item = String> {
    let overrides = plan.tools.overrides.iter().map(|(tool, setting)| (tool, &setting.origin));
    let sql_tools = plan.sql_tools.iter().map(|setting| (&setting.tool, &setting.origin));
    let probes = plan.probes.iter().map(|probe| (&probe.tool, &probe.origin));
    let unmatched =
        overrides.chain(sql_tools).chain(probes).filter(|(tool, _)| operations.all.iter().all(|it| it.name() != *tool));
    unmatched.map(|(tool, origin)| format!("{}: the server has no tool named {tool}", origin.0))
}

fn catalog(server: &Server, Operations { lists, all, .. }: &Operations) -> Catalog {
    let redacted = |value: &Value| map_strings(value.clone(), &|text| server.harness.secrets.redact(&text));
    let [prompts, resources, templates] =
        lists.others().map(|(_, listing)| listing.entries.iter().map(redacted).collect());
    let tools = all.iter().map(|operation| &operation.tool).filter(|tool| tool.is_tool());
    Catalog::new(Listed {
        server_id: lists.server_id(),
        protocol_version: lists.protocol_version.clone(),
        at: jiff::Timestamp::now(),
        greeting: redacted(&lists.greeting),
        tools: tools.map(|tool| (tool.name.clone(), redacted(&tool.definition))).collect(),
        prompts,
        resources,
        templates,
    })
}
