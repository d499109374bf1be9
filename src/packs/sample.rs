//! Results written by hand, for testing verdicts without a process.

use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::{Check, Results};
use crate::config::{self, ToolSettings};
use crate::discover::{Control, Proof, Recipe, Search, Setup, Sign};
use crate::probe::{Aim, Family, Probed, Series, Value};
use crate::record::{ObserverKind, SandboxTier, Verdict};
use crate::runtime::{Conditions, Lists, Observation};
use crate::surface::{self, Filling, Operation, SafeValues, Tool};

/// A tool whose slots are required strings.
pub(super) fn operation(name: &str, slots: &[&str], annotations: Json) -> Arc<Operation> {
    let properties: Map<_, _> = slots.iter().map(|slot| ((*slot).to_owned(), json!({ "type": "string" }))).collect();
    let schema = json!({ "type": "object", "properties": properties, "required": slots });
    let tool = Tool::read(json!({ "name": name, "inputSchema": schema, "annotations": annotations })).unwrap();
    Arc::new(surface::classify(vec![tool], &ToolSettings::default(), &[]).unwrap().remove(0))
}

/// Of a server in a working sandbox, before anything was called.
pub(super) fn results(operation: &Arc<Operation>, explored: bool) -> Results {
    let config = "schema_version: 1\nservers:\n  sample: { command: sample, args: [\"{sandbox}\"] }\n";
    let plan = config::from_yaml(config, &std::env::temp_dir()).unwrap().servers.remove(0);
    let tier = SandboxTier { confined: true, observer: ObserverKind::Kernel, unwatched: Vec::new() };
    let conditions = Conditions { plan, tier, active: true, explored, only_sealed: false };
    Results::new(conditions, <_>::default(), Lists::default(), vec![Arc::clone(operation)])
}

impl Results {
    /// Adds a search with one control, which `change` may adjust.
    pub(super) fn with_control(
        mut self,
        setup: Setup,
        proof: Option<Proof>,
        change: impl FnOnce(&mut Control),
    ) -> Self {
        let (operation, sealed) = (&self.operations[0], self.conditions.explored);
        let recipe = Recipe::new(operation, Filling::new(SafeValues::default()), setup, sealed);
        let mut search = Search::new(operation, recipe.goal(), sealed);
        let mut control =
            Control { recipe, seen: self.call(), proof, sinks: Vec::new(), reached_listener: false, ids: Vec::new() };
        change(&mut control);
        search.controls.push(Arc::new(control));
        self.searches.push(search);
        self
    }

    /// Adds a series of one probe through the last control and the first slot.
    pub(super) fn with_probe(
        mut self,
        family: &'static Family,
        signs: &[Sign],
        change: impl FnOnce(&mut Observation),
    ) -> Self {
        let (mut seen, mut series) =
            (self.call(), Series::new(family, &self.searches.last().unwrap().controls[0], None));
        change(&mut seen);
        let slot = self.operations[0].slots().next().map(|slot| slot.name.clone()).unwrap_or_default();
        let value = Arc::new(Value::new("a probe", ["x"], Aim::Nothing));
        series.probes.push(Probed {
            slot,
            value,
            seen: Arc::new(seen),
            before: Vec::new(),
            signs: signs.to_vec(),
            doubt: None,
        });
        self.series.push(series);
        self
    }

    pub(super) fn call(&self) -> Observation {
        Observation { operation: self.operations[0].name().to_owned(), args: json!({}), ..Observation::default() }
    }

    pub(super) fn verdict(&self, check: &Check) -> Verdict {
        check.judge(self).check.verdict
    }
}
