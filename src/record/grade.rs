//! From verdicts to a pack's letter.

use super::{Check, Grade, Letter, PackId, PackStatus, Run, Verdict, Weight};

/// The lowest percentage that earns each letter.
const THRESHOLDS: [(usize, Letter); 4] = [(90, Letter::A), (75, Letter::B), (60, Letter::C), (45, Letter::D)];
/// The best letter of a pack with a critical failure.
const CAP: Letter = Letter::D;

impl Verdict {
    /// In half points. `None` for a verdict that is not scored.
    pub(super) fn score(self) -> Option<usize> {
        match self {
            Self::Pass => Some(2),
            Self::Part => Some(1),
            Self::Fail => Some(0),
            Self::Inconclusive | Self::Na => None,
        }
    }

    pub(crate) fn is_decided(self) -> bool {
        self.score().is_some()
    }

    pub(crate) fn is_finding(self) -> bool {
        matches!(self, Self::Fail | Self::Part)
    }
}

/// Grades checks by the verdict paired with each, which for the gate is not always the check's own.
pub(super) fn assess<'a>(checks: impl Iterator<Item = (&'a Check, Verdict)>) -> (PackStatus, Option<Grade>) {
    let checks: Vec<_> = checks.collect();
    let scores: Vec<usize> = checks
        .iter()
        .filter(|(check, _)| check.weight != Weight::Advisory)
        .filter_map(|(_, verdict)| verdict.score())
        .collect();
    if scores.is_empty() {
        let undecided = checks.iter().any(|(_, verdict)| *verdict == Verdict::Inconclusive);
        return (if undecided { PackStatus::Inconclusive } else { PackStatus::Na }, None);
    }
    let critical = |wanted: Verdict| {
        checks.iter().filter(move |(check, verdict)| check.weight == Weight::Critical && *verdict == wanted)
    };
    let half_points: usize = scores.iter().sum();
    let raw_letter = THRESHOLDS
        .iter()
        .find(|(percent, _)| half_points * 50 >= percent * scores.len())
        .map_or(Letter::F, |(_, letter)| *letter);
    let capped_by: Vec<String> = critical(Verdict::Fail).map(|(check, _)| check.id.clone()).collect();
    let capped = !capped_by.is_empty() && raw_letter > CAP;
    let grade = Grade {
        letter: if capped { CAP } else { raw_letter },
        raw_letter,
        points: half_points as f64 / 2.0,
        scored: scores.len(),
        capped,
        capped_by,
        provisional: critical(Verdict::Inconclusive).next().is_some(),
    };
    (PackStatus::Graded, Some(grade))
}

impl Grade {
    /// Lowest for the worst. A provisional letter is below the same one when it is final.
    pub(crate) fn rank(&self) -> (Letter, bool) {
        (self.letter, !self.provisional)
    }
}

impl Run {
    pub(crate) fn lowest_grade(&self) -> Option<&Grade> {
        self.packs.iter().filter_map(|pack| pack.grade.as_ref()).min_by_key(|grade| grade.rank())
    }

    pub(crate) fn is_graded(&self) -> bool {
        self.packs.iter().any(|pack| pack.grade.is_some())
    }

    /// Graded on `core` alone, which says nothing of what the tools do.
    pub(crate) fn is_hygiene_only(&self) -> bool {
        self.is_graded() && self.packs.iter().all(|pack| pack.grade.is_none() || pack.id == PackId::Core)
    }
}
