//! The operations of a server, as its lists grow during a scan.

use std::collections::HashSet;
use std::sync::Arc;

use crate::config::closest;
use crate::runtime::{Conditions, Lists};
use crate::surface::{self, Operation};

/// Prompts and resources past this many are not called: a server may list a resource for each of its files.
const MAX_BESIDE_TOOLS: usize = 100;
/// How many operations a server may add to its lists while it is scanned.
const MAX_LATE: usize = 200;

pub(super) struct Operations {
    pub(super) lists: Lists,
    /// In the order in which they were listed.
    pub(super) all: Vec<Arc<Operation>>,
    /// How many were listed at the start.
    first: usize,
}

impl Operations {
    /// The error says which setting does not fit the lists.
    pub(super) fn classify(lists: Lists, conditions: &Conditions) -> Result<Self, String> {
        let all = surface::classify(lists.callable(), &conditions.plan.tools, &conditions.plan.sql_tools)?;
        Ok(Self { lists, first: all.len(), all: all.into_iter().map(Arc::new).collect() })
    }

    /// Takes in a later reading of the lists, and gives the operations that are new and may be called.
    pub(super) fn extend(&mut self, later: Lists, conditions: &Conditions) -> Vec<Arc<Operation>> {
        self.lists.extend(later);
        let known: HashSet<_> = self.all.iter().map(|operation| operation.name().to_owned()).collect();
        let (plan, count) = (&conditions.plan, self.all.len());
        let all = surface::classify(self.lists.callable(), &plan.tools, &plan.sql_tools).unwrap_or_default();
        self.all.extend(all.into_iter().filter(|operation| !known.contains(operation.name())).map(Arc::new));
        self.within_limits().filter(|(place, _)| *place >= count).map(|(_, operation)| Arc::clone(operation)).collect()
    }

    /// Those that get calls, whatever `--tool` says.
    pub(super) fn callable(&self) -> Vec<Arc<Operation>> {
        self.within_limits().map(|(_, operation)| Arc::clone(operation)).collect()
    }

    pub(super) fn selected(&self, conditions: &Conditions) -> Vec<Arc<Operation>> {
        self.all.iter().filter(|operation| conditions.selects(operation.name())).cloned().collect()
    }

    /// Says so if `--tool` names one that the server has not listed.
    pub(super) fn unknown_selection(&self, conditions: &Conditions) -> Option<String> {
        let names = || self.all.iter().map(|operation| operation.name());
        let unknown = conditions.plan.only_tools.iter().find(|named| names().all(|name| name != *named))?;
        let hint = closest(unknown, names()).map(|name| format!("; did you mean {name}?")).unwrap_or_default();
        Some(format!("--tool: the server has no tool named {unknown}{hint}"))
    }

    fn within_limits(&self) -> impl Iterator<Item = (usize, &Arc<Operation>)> {
        let mut beside_tools = 0;
        self.all.iter().enumerate().take(self.first + MAX_LATE).filter(move |(_, operation)| {
            beside_tools += usize::from(!operation.tool.is_tool());
            operation.tool.is_tool() || beside_tools <= MAX_BESIDE_TOOLS
        })
    }
}
