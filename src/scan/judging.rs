//! Has each pack judge what was gathered, and collects what the checks could not test.

use std::collections::BTreeMap;

use super::Depth;
use super::planner::Choice;
use crate::packs::{self, PACKS, Results, Uncovered};
use crate::phrase::{abridged, count};
use crate::record::{Check, Pack, PackId, PackStatus};
use crate::runtime::{Gap, StartError};

const NAMES_IN_A_WARNING: usize = 3;

#[derive(Default)]
pub(super) struct Judgement {
    pub(super) packs: Vec<Pack>,
    /// The packs that ran, or at [`Depth::List`] would.
    pub(super) ran: Vec<PackId>,
    /// Each with its pack and the id of its check.
    pub(super) uncovered: Vec<(PackId, &'static str, Uncovered)>,
    pub(super) warnings: Vec<String>,
    /// By what the machine lacks, the operations that need it.
    missing: BTreeMap<String, Vec<String>>,
}

impl Judgement {
    pub(super) fn of(results: &Results, depth: Depth) -> Self {
        let (conditions, mut judgement) = (&results.conditions, Self::default());
        let mut packs = PACKS;
        packs.sort_by_key(|pack| pack.id);
        for pack in packs {
            let is_asked_for =
                depth == Depth::List || conditions.plan.packs.as_ref().is_some_and(|it| it.contains(&pack.id));
            let idle = |why: &str| is_asked_for.then(|| Pack::not_applicable(pack.id, why.to_owned()));
            let is_wanted = conditions.plan.only_checks.is_empty()
                || pack.id == PackId::Custom
                || pack.checks.iter().any(|it| conditions.wants(it.info.id));
            let graded = match Choice::of(pack, conditions, &results.operations) {
                _ if !is_wanted => None,
                _ if results.lists.era.is_none() && pack.id != PackId::Core => None,
                Choice::Runs if depth == Depth::List => Some(ungraded(pack.id, None)),
                Choice::MayApply(why) if depth == Depth::List => idle(why),
                Choice::Runs => judgement.grade(pack, results),
                Choice::MayApply(why) => {
                    judgement.grade(pack, results).filter(has_tested_an_operation).or_else(|| idle(why))
                }
                Choice::Idle(why) => idle(why),
                Choice::LeftOut => idle("left out by --pack or `packs`"),
                Choice::Blocked { operations, kind, gap } => Some(judgement.block(pack.id, &operations, kind, &gap)),
            };
            judgement.ran.extend(
                graded.iter().filter(|it| it.status != PackStatus::Na || !it.checks.is_empty()).map(|it| it.id),
            );
            judgement.packs.extend(graded);
        }
        for (software, mut operations) in std::mem::take(&mut judgement.missing) {
            operations.sort();
            operations.dedup();
            let named = abridged(operations.iter(), NAMES_IN_A_WARNING);
            judgement.warnings.push(format!("this machine lacks {software}, so these were not tested: {named}"));
        }
        judgement
    }

    /// For a scan that was interrupted. `core` judges what every pack saw, so it has no verdict then.
    pub(super) fn keep_finished(&mut self, results: &Results) {
        let is_cut_off = |error: Option<&StartError>| error == Some(&StartError::CutOff);
        self.packs.retain(|pack| match pack.id {
            PackId::Core => false,
            PackId::Http => !is_cut_off(results.endpoint.as_ref().err()),
            PackId::Custom => results.given.as_ref().is_ok_and(|sent| !sent.iter().any(|it| it.seen.was_cut_off())),
            _ => !self.uncovered.iter().any(|(id, _, uncovered)| *id == pack.id && uncovered.is_cut_off()),
        });
    }

    fn grade(&mut self, pack: &packs::Pack, results: &Results) -> Option<Pack> {
        let conditions = &results.conditions;
        let mut checks = Vec::new();
        if pack.id == PackId::Custom {
            match packs::judge_custom(results) {
                Ok(own) if own.is_empty() => return None,
                Ok(own) => checks = own,
                Err(error) => return Some(ungraded(pack.id, Some(error.headline()))),
            }
        }
        let is_judged = |check: &&&packs::Check| {
            let reads_lists =
                check.inputs.is_empty() || check.inputs.iter().any(|it| matches!(it, packs::Input::Lists));
            conditions.wants(check.info.id) && (results.lists.era.is_some() || reads_lists)
        };
        for check in pack.checks.iter().filter(is_judged) {
            let judged = check.judge(results);
            self.uncovered.extend(judged.uncovered.into_iter().map(|uncovered| (pack.id, check.info.id, uncovered)));
            for (software, operation) in judged.missing {
                self.missing.entry(software).or_default().push(operation);
            }
            checks.push(judged.check);
        }
        let weighed = |check: Check| {
            let severity = conditions.plan.checks.get(&check.id).and_then(|setting| setting.severity);
            Check { weight: severity.unwrap_or(check.weight), ..check }
        };
        Some(Pack::from_checks(pack.id, checks.into_iter().map(weighed).collect()))
    }

    fn block(&mut self, pack: PackId, operations: &[String], kind: &str, gap: &Gap) -> Pack {
        let warning = format!("{} not probed: {}", count(operations.len(), &format!("{kind} tool")), gap.reason);
        let gap = Gap::new(format!("the {pack} pack did not run: {}", gap.reason), &gap.hint);
        let uncovered = |name: &String| Uncovered {
            operation: name.clone(),
            slot: String::new(),
            is_whole: true,
            gap: gap.clone(),
        };
        self.uncovered.extend(operations.iter().map(|name| (pack, "", uncovered(name))));
        self.warnings.push(warning.clone());
        Pack::not_applicable(pack, warning)
    }
}

fn ungraded(id: PackId, reason: Option<String>) -> Pack {
    Pack { id, status: PackStatus::Inconclusive, reason, grade: None, checks: Vec::new() }
}

fn has_tested_an_operation(pack: &Pack) -> bool {
    pack.checks.iter().flat_map(|check| &check.evidence).any(|line| line.tool.is_some() && line.verdict.is_decided())
}
