//! Flaws: all the findings on one tool taken together, since one mistake in the code often trips several checks.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::{ChangeKind, Finding, PackId, Record, Run, Verdict, Weight};

/// What a finding means for the job. Most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Bearing {
    /// It is among the reasons why the gate fails.
    Failing,
    /// The gate lets it through, for any other reason than those below.
    Tolerated,
    /// The baseline has it, and the gate asks only about changes.
    Known,
    Advisory,
    Accepted,
}

#[derive(Clone, Debug)]
pub(crate) struct Flaw<'a> {
    /// The most urgent finding.
    pub(crate) lead: Finding<'a>,
    /// The tool's other findings.
    pub(crate) related: Vec<Finding<'a>>,
    pub(crate) bearing: Bearing,
    /// It regressed since the baseline.
    pub(crate) is_new: bool,
}

impl Flaw<'_> {
    /// Lowest for the flaw to read first.
    pub(crate) fn urgency(&self) -> impl Ord + use<> {
        let is_undecided = self.lead.verdict == Verdict::Inconclusive;
        (self.bearing, !self.is_new, !self.lead.caps(), is_undecided, self.lead.verdict != Verdict::Fail)
    }

    /// Neither advisory nor accepted.
    pub(crate) fn is_open(&self) -> bool {
        self.bearing < Bearing::Advisory
    }

    pub(crate) fn is_critical(&self) -> bool {
        self.lead.caps() || self.related.iter().any(Finding::caps)
    }
}

impl Record {
    /// In the order of servers. A finding about a whole server, and a tool's accepted ones, are flaws of their own.
    pub(crate) fn flaws(&self) -> Vec<Flaw<'_>> {
        let mut groups: IndexMap<_, Vec<Flaw<'_>>> = IndexMap::new();
        for alone in self.weigh(Run::findings) {
            let Finding { run, check, tool, accepted, .. } = alone.lead;
            groups.entry((&run.name, tool.ok_or(&check.id), accepted.is_some())).or_default().push(alone);
        }
        let joined = groups.into_values().filter_map(|mut group| {
            group.sort_by_key(Flaw::urgency);
            let mut group = group.into_iter();
            let first = group.next()?;
            Some(Flaw { related: group.map(|other| other.lead).collect(), ..first })
        });
        joined.collect()
    }

    /// The tools of the inconclusive checks, in the form of flaws, which reports show in the same way.
    pub(crate) fn undecided(&self) -> Vec<Flaw<'_>> {
        self.weigh(Run::undecided)
    }

    /// Each finding on its own.
    fn weigh(&self, findings: fn(&Run) -> Vec<Finding<'_>>) -> Vec<Flaw<'_>> {
        let changes = self.changes.iter().flatten().filter(|change| change.kind != ChangeKind::Fixed);
        let changed: HashMap<_, _> = changes
            .filter_map(|change| Some(((&change.server, change.check.as_ref()?, change.tool.as_deref()), change.kind)))
            .collect();
        let mut flaws = Vec::new();
        for run in &self.runs {
            let failing: HashSet<PackId> =
                run.packs.iter().filter(|pack| self.objection(run, pack).is_some()).map(|pack| pack.id).collect();
            flaws.extend(findings(run).into_iter().map(|lead| {
                // A check turns inconclusive as a whole.
                let tool = lead.tool.filter(|_| lead.verdict != Verdict::Inconclusive);
                let change = changed.get(&(&run.name, &lead.check.id, tool));
                let is_new = change == Some(&ChangeKind::Regression);
                let bearing = if lead.accepted.is_some() {
                    Bearing::Accepted
                } else if lead.check.weight == Weight::Advisory {
                    Bearing::Advisory
                } else if failing.contains(&lead.pack.id) || (is_new && self.gate.fails_on(ChangeKind::Regression)) {
                    Bearing::Failing
                } else if self.changes.is_some() && change.is_none() {
                    Bearing::Known
                } else {
                    Bearing::Tolerated
                };
                Flaw { lead, related: Vec::new(), bearing, is_new }
            }));
        }
        flaws
    }
}
