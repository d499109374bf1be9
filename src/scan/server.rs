//! Takes one server from its plan to its run.

use std::sync::Arc;
use std::time::Instant;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio_util::sync::CancellationToken;

use super::{Survey, coverage};
use crate::config::ServerPlan;
use crate::json::map_strings;
use crate::packs::{self, Applies, PACKS, PackSpec, Probed};
use crate::phrase::count;
use crate::record::{Catalog, Check, Listed, Pack, PackId, PackStatus, Run, RunStatus, Verdict};
use crate::runtime::{Gap, Harness, StartError, Subject};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// List and classify the tools, and call none.
    List,
    Probe,
}

pub(super) async fn examine(plan: ServerPlan, harness: Arc<Harness>, depth: Depth, stop: &CancellationToken) -> Survey {
    let began = Instant::now();
    let mut run = blank(&plan);
    let mut tools = Vec::new();
    match stop.run_until_cancelled(meet(plan.clone(), harness)).await {
        None => run = interrupted(&plan),
        Some(Err(error)) => {
            run = failed(&plan, error.to_string());
            run.misconfigured = matches!(error, StartError::Misconfigured(_));
        }
        Some(Ok(subject)) => {
            judge(&subject, &mut run, depth, stop).await;
            subject.dismiss().await;
            if depth == Depth::List {
                tools = subject.tools;
            }
        }
    }
    run.duration_ms = u64::try_from(began.elapsed().as_millis()).unwrap_or(u64::MAX);
    Survey { run, tools }
}

async fn meet(plan: ServerPlan, harness: Arc<Harness>) -> Result<Subject, StartError> {
    let subject = Subject::meet(plan, harness).await?;
    if let Err(problem) = packs::vet_probes(&subject) {
        subject.dismiss().await;
        return Err(StartError::Misconfigured(problem));
    }
    Ok(subject)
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

async fn judge(subject: &Subject, run: &mut Run, depth: Depth, stop: &CancellationToken) {
    run.sandbox = subject.tier.clone();
    run.catalog = Some(catalog(subject));
    let chosen = choose_packs(subject, run, depth);
    run.warnings.extend(unread_lists(subject).chain(unmatched_settings(subject)));
    if depth == Depth::List {
        let would_run =
            |id| Pack { id, status: PackStatus::Inconclusive, reason: None, grade: None, checks: Vec::new() };
        run.packs.extend(chosen.iter().map(|spec| would_run(spec.id)));
    } else {
        let probing = chosen.iter().map(|&spec| async move { (spec, (spec.probe)(subject).await) });
        let finished: Vec<_> = probing.collect::<FuturesUnordered<_>>().take_until(stop.cancelled()).collect().await;
        if finished.len() < chosen.len() {
            run.status = RunStatus::Interrupted;
        }
        // `core` judges what every pack saw, so it has no verdict on a scan that was cut short.
        let complete = |spec: &PackSpec| spec.id != PackId::Core || run.status == RunStatus::Ok;
        let graded: Vec<_> = finished.into_iter().filter(|(spec, _)| complete(spec)).collect();
        run.packs.extend(graded.into_iter().map(|(spec, probed)| grade(subject, spec, probed)));
    }
    run.packs.sort_by_key(|pack| pack.id);
    let ran: Vec<_> = chosen.iter().map(|spec| spec.id).collect();
    run.classification = coverage::classification(subject, &ran);
    run.not_covered = coverage::not_covered(subject, &run.classification, depth);
}

/// Returns the packs to run, and records the ones that a reader would expect but that cannot.
fn choose_packs(subject: &Subject, run: &mut Run, depth: Depth) -> Vec<&'static PackSpec> {
    let selection = subject.plan.packs.as_ref();
    let mut chosen = Vec::new();
    for spec in PACKS {
        let asked_for = selection.is_some_and(|packs| packs.contains(&spec.id));
        if selection.is_some() && !asked_for && spec.id != PackId::Core {
            if depth == Depth::List {
                run.packs.push(Pack::not_applicable(spec.id, "left out by --pack or `packs`".to_owned()));
            }
            continue;
        }
        match (spec.applies)(subject) {
            Applies::Yes => chosen.push(spec),
            Applies::No(why) if asked_for || depth == Depth::List => {
                run.packs.push(Pack::not_applicable(spec.id, why.to_owned()))
            }
            Applies::No(_) => {}
            Applies::Blocked { tools, kind, gap } => {
                let warning = format!("{} not probed: {}", count(tools.len(), &format!("{kind} tool")), gap.reason);
                for tool in &tools {
                    let reason = format!("the {} pack did not run: {}", spec.id, gap.reason);
                    subject.ledger.note_gap(tool, spec.id, Gap::new(reason, &gap.hint));
                }
                run.packs.push(Pack::not_applicable(spec.id, warning.clone()));
                run.warnings.push(warning);
            }
        }
    }
    chosen
}

fn unread_lists(subject: &Subject) -> impl Iterator<Item = String> {
    let faults = subject.offer.others.iter().filter_map(|(_, listing)| listing.fault.as_ref());
    faults.map(|fault| format!("not scanned for poisoning: {fault}"))
}

/// A setting at the top of the config applies to every server, so a tool that one lacks is no error.
fn unmatched_settings(subject: &Subject) -> impl Iterator<Item = String> {
    let plan = &subject.plan;
    let overrides = plan.tools.overrides.iter().map(|(tool, setting)| (tool, &setting.origin));
    let sql_tools = plan.sql_tools.iter().map(|setting| (&setting.tool, &setting.origin));
    let probes = plan.probes.iter().map(|probe| (&probe.tool, &probe.origin));
    let unmatched = overrides.chain(sql_tools).chain(probes).filter(|(tool, _)| subject.tool(tool).is_none());
    unmatched.map(|(tool, origin)| format!("{}: the server has no tool named {tool}", origin.0))
}

fn grade(subject: &Subject, spec: &PackSpec, probed: Probed) -> Pack {
    let checks = match probed {
        Ok(verdicts) => verdicts(subject),
        Err(error) => {
            let why = error.headline();
            if spec.checks.is_empty() {
                return Pack {
                    id: spec.id,
                    status: PackStatus::Inconclusive,
                    reason: Some(why),
                    grade: None,
                    checks: Vec::new(),
                };
            }
            spec.checks.iter().map(|info| info.check(Verdict::Inconclusive, why.clone(), Vec::new())).collect()
        }
    };
    let configured = |mut check: Check| {
        let severity = subject.plan.checks.get(&check.id).and_then(|setting| setting.severity);
        check.weight = severity.unwrap_or(check.weight);
        subject.wants(&check.id).then_some(check)
    };
    Pack::from_checks(spec.id, checks.into_iter().filter_map(configured).collect())
}

fn catalog(subject: &Subject) -> Catalog {
    let redacted =
        |value: &serde_json::Value| map_strings(value.clone(), &|text| subject.harness.secrets.redact(&text));
    let list = |key: &str| {
        let lists = subject.offer.others.iter().filter(|(other, _)| *other == key);
        lists.flat_map(|(_, listing)| &listing.entries).map(redacted).collect()
    };
    Catalog::new(Listed {
        server_id: subject.offer.server_id(),
        protocol_version: subject.offer.protocol_version.clone(),
        at: jiff::Timestamp::now(),
        greeting: redacted(&subject.offer.greeting),
        tools: subject.tools.iter().map(|it| (it.tool.name.clone(), redacted(&it.tool.definition))).collect(),
        prompts: list("prompts"),
        resources: list("resources"),
        templates: list("resourceTemplates"),
    })
}
