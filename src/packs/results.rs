//! Everything that a scan of one server has gathered. The checks only read it.

use std::sync::Arc;

use crate::config::Secrets;
use crate::discover::{Control, Goal, Search};
use crate::probe::attribution::{Attribution, Window};
use crate::probe::given::Given;
use crate::probe::invalid::Invalid;
use crate::probe::{Family, Series, endpoint};
use crate::runtime::{Conditions, Journal, Lists, StartError};
use crate::surface::Operation;

pub(crate) struct Results {
    pub(crate) conditions: Conditions,
    pub(crate) secrets: Secrets,
    pub(crate) lists: Lists,
    /// Those that `--tool` selects, in the order of the lists.
    pub(crate) operations: Vec<Arc<Operation>>,
    /// In the order of their operations, as are the series.
    pub(crate) searches: Vec<Search>,
    pub(crate) series: Vec<Series>,
    pub(crate) windows: Vec<Window>,
    pub(crate) attribution: Attribution,
    pub(crate) invalid: Result<Vec<Invalid>, StartError>,
    pub(crate) given: Result<Vec<Given>, StartError>,
    pub(crate) endpoint: Result<endpoint::Examined, StartError>,
    /// Absent where it was not tried.
    pub(crate) outlives_stdin: Option<bool>,
    pub(crate) journal: Journal,
}

impl Results {
    /// Before anything was called.
    pub(crate) fn new(conditions: Conditions, secrets: Secrets, lists: Lists, operations: Vec<Arc<Operation>>) -> Self {
        Self {
            conditions,
            secrets,
            lists,
            operations,
            searches: Vec::new(),
            series: Vec::new(),
            windows: Vec::new(),
            attribution: Attribution::default(),
            invalid: Ok(Vec::new()),
            given: Ok(Vec::new()),
            endpoint: Err(StartError::CutOff),
            outlives_stdin: None,
            journal: Journal::default(),
        }
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().map(|operation| &**operation).filter(|operation| operation.tool.is_tool())
    }

    pub(super) fn series_of(&self, family: &'static Family) -> impl Iterator<Item = &Series> + Clone {
        self.series.iter().filter(move |series| series.family.is(family))
    }

    /// What another family showed through the same control.
    pub(super) fn beside(&self, series: &Series, family: &'static Family) -> Option<&Series> {
        self.series_of(family).find(|other| Arc::ptr_eq(&other.control, &series.control))
    }

    /// For each operation that has any: its searches for these goals.
    pub(super) fn searches_for(&self, goals: &[Goal]) -> Vec<Vec<&Search>> {
        let by_operation = self.searches.chunk_by(|one, next| Arc::ptr_eq(&one.operation, &next.operation));
        let own = by_operation.map(|all| all.iter().filter(|search| goals.contains(&search.goal)).collect::<Vec<_>>());
        own.filter(|searches| !searches.is_empty()).collect()
    }

    /// The search that found a control.
    pub(super) fn search_of(&self, control: &Arc<Control>) -> Option<&Search> {
        search_of(&self.searches, control)
    }
}

pub(super) fn search_of<'s>(searches: &'s [Search], control: &Arc<Control>) -> Option<&'s Search> {
    searches.iter().find(|search| search.controls.iter().any(|own| Arc::ptr_eq(own, control)))
}
