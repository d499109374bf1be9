//! Applies the gate: whether a record passes, why not, and the exit code.

use crate::exit::Exit;
use crate::phrase::count;
use crate::record::{
    Change, ChangeKind, Coverage, Ending, Grade, Letter, Pack, PackId, PackStatus, Profile, Reason, ReasonKind, Record,
    Run, RunStatus, Verdict, Weight,
};

impl Record {
    pub(crate) fn ending(&self) -> Ending {
        match self.gate.reasons.is_empty() {
            _ if self.exit_code != Exit::Passed.code() => Ending::Failed,
            true => Ending::Passed,
            false => Ending::SoftFailed,
        }
    }

    /// Fills in the gate's reasons and the exit code from the gate's settings.
    pub(crate) fn apply_gate(&mut self) -> Exit {
        let mut reasons: Vec<Reason> = self.runs.iter().flat_map(|run| self.reasons_against(run)).collect();
        let overall = |kind, message| Reason { kind, server: None, message };
        if let Some(signal) = self.signal {
            reasons.push(overall(ReasonKind::Interrupted, format!("signal {signal} ended the scan early")));
        }
        for line in Change::fold(self.changes.iter().flatten().filter(|change| self.gate.fails_on(change.kind))) {
            let kind = match line.change.kind {
                ChangeKind::Drift => ReasonKind::Drift,
                ChangeKind::Reach => ReasonKind::Reach,
                _ => ReasonKind::Regression,
            };
            let message = line.change.message.clone() + &line.repeats();
            reasons.push(Reason { kind, server: Some(line.change.server.clone()), message });
        }
        // With more shards than servers some have no work, which is for the merged record to judge.
        let idle_shard = self.shard.is_some() && self.runs.is_empty();
        // A rerun of one advisory check has a verdict, though no letter.
        let is_judged = |run: &Run| run.narrowed && run.checks().any(|(_, check)| check.verdict.is_decided());
        if !idle_shard && !self.runs.iter().any(|run| run.is_graded() || is_judged(run)) {
            reasons.push(overall(ReasonKind::NothingGraded, "no pack was graded".to_owned()));
        }
        reasons.sort_by_key(|reason| reason.kind);
        let exit = reasons.iter().find_map(|reason| self.exit_for(reason.kind)).unwrap_or(Exit::Passed);
        self.gate.reasons = reasons;
        self.exit_code = exit.code();
        exit
    }

    fn exit_for(&self, kind: ReasonKind) -> Option<Exit> {
        match kind {
            ReasonKind::Interrupted => self.signal.map(Exit::Signal),
            ReasonKind::Misconfigured => Some(Exit::Usage),
            ReasonKind::ServerFailed => Some(Exit::Broken),
            ReasonKind::Grade
            | ReasonKind::Inconclusive
            | ReasonKind::Coverage
            | ReasonKind::Reach
            | ReasonKind::Regression
            | ReasonKind::Drift => (!self.gate.soft_fail).then_some(Exit::GateFailed),
            ReasonKind::Unexplored | ReasonKind::NothingTested | ReasonKind::NothingGraded => Some(Exit::NothingGraded),
        }
    }

    fn reasons_against(&self, run: &Run) -> Vec<Reason> {
        let mut found = Vec::new();
        let error = || run.error.as_deref().and_then(|error| error.lines().next()).unwrap_or("the scan failed");
        match run.status {
            _ if run.misconfigured => found.push((ReasonKind::Misconfigured, error().to_owned())),
            RunStatus::Failed => found.push((ReasonKind::ServerFailed, error().to_owned())),
            RunStatus::Interrupted if self.signal.is_none() => {
                found.push((ReasonKind::ServerFailed, "the scan did not finish".to_owned()));
            }
            RunStatus::Interrupted => {}
            RunStatus::Ok => found.extend(self.too_little_tested(run)),
        }
        found.extend(run.unexplored.as_ref().map(|why| (ReasonKind::Unexplored, format!("not explored: {why}"))));
        found.extend(run.packs.iter().filter_map(|pack| self.objection(run, pack)));
        found.into_iter().map(|(kind, message)| Reason { kind, server: Some(run.name.clone()), message }).collect()
    }

    fn too_little_tested(&self, run: &Run) -> Vec<(ReasonKind, String)> {
        let mut found = Vec::new();
        if run.lists_nothing() {
            found.push((ReasonKind::NothingTested, "it lists no tool, prompt or resource to test".to_owned()));
        }
        let coverage @ Coverage { tools, tested } = run.tool_coverage();
        let share = format!("tested {tested} of {}", count(tools, "tool"));
        if let Some(percent) = self.gate.min_coverage.filter(|percent| !run.narrowed && coverage.is_below(*percent)) {
            found.push((ReasonKind::Coverage, format!("{share}, below the {percent}% that --min-coverage asks for")));
        }
        // A rerun of a `core` check tests no tool.
        let has_tried = !run.narrowed || run.checks().any(|(pack, _)| pack.id != PackId::Core);
        if run.explored && has_tried && tools > 0 && tested == 0 {
            found.push((ReasonKind::NothingTested, format!("explored, but {share}; \"Not covered\" says why")));
        }
        found
    }

    /// Why the pack's letter, or its lack of one, fails the gate.
    pub(in crate::record) fn objection(&self, run: &Run, pack: &Pack) -> Option<(ReasonKind, String)> {
        match run.as_gated(pack) {
            _ if !self.gate.judges_grades() => None,
            (PackStatus::Inconclusive, _) if self.profile == Profile::Ci => {
                Some((ReasonKind::Inconclusive, format!("{} is inconclusive, which fails the ci profile", pack.id)))
            }
            (_, Some(grade)) => Some((ReasonKind::Grade, grade_objection(run, pack, &grade, self.gate.fail_under?)?)),
            (_, None) => None,
        }
    }
}

fn grade_objection(run: &Run, pack: &Pack, grade: &Grade, lowest: Letter) -> Option<String> {
    let checks = |is_to_blame: fn(Weight, Verdict) -> bool| {
        let to_blame = pack.checks.iter().filter(|check| is_to_blame(check.weight, run.gate_verdict(check)));
        to_blame.map(|check| check.id.as_str()).collect::<Vec<_>>().join(", ")
    };
    let rating = match &pack.grade {
        Some(shown) if shown.letter == grade.letter => format!("{} is {grade}", pack.id),
        _ => format!("{} is {grade} without its accepted findings", pack.id),
    };
    if grade.letter < lowest {
        let causes = checks(|weight, verdict| weight != Weight::Advisory && verdict.is_finding());
        Some(format!("{rating}, below {lowest} ({causes})"))
    } else if grade.provisional {
        let causes = checks(|weight, verdict| weight == Weight::Critical && verdict == Verdict::Inconclusive);
        Some(format!("{rating}, and a provisional letter meets no gate (inconclusive: {causes})"))
    } else {
        None
    }
}
