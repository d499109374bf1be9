//! Sends the calls that break a tool's own schema.

use std::sync::Arc;

use serde_json::Value;

use crate::discover::first_filling;
use crate::json::map_strings;
use crate::record::PackId;
use crate::runtime::{Call, Conditions, InstanceKind, Observation, Server, StartError, wording};
use crate::sandbox::Zone;
use crate::surface::{InvalidCall, Operation, invalid_calls, invalid_calls_beside_targets};

pub(crate) struct Invalid {
    /// What is wrong with the call: `omits the required "path"`.
    pub(crate) label: String,
    pub(crate) seen: Observation,
    pub(crate) exposes_runtime_error: bool,
}

pub(crate) async fn send(server: &Server, operations: &[Arc<Operation>]) -> Result<Vec<Invalid>, StartError> {
    let tools = operations.iter().filter(|operation| operation.tool.is_tool() && operation.may_be_called());
    let work: Vec<_> =
        tools.map(|tool| (tool, calls_for(&server.conditions, tool))).filter(|(_, calls)| !calls.is_empty()).collect();
    if work.is_empty() {
        return Ok(Vec::new());
    }
    // A lenient server acts on such a call, so it is sealed if it can be.
    let mut instance = server.take(InstanceKind::new(server.conditions.explored)).await?;
    let mut sent = Vec::new();
    for (tool, calls) in work {
        for InvalidCall { label, arguments } in calls {
            let arguments = map_strings(arguments, &|text| instance.fixtures.resolve(&text));
            let seen = instance.call(Call::new(tool, arguments, PackId::Core)).await;
            let (is_answered, exposes_runtime_error) = (seen.answered(), wording::exposes_runtime_error(&seen));
            sent.push(Invalid { label, seen: seen.shortened(), exposes_runtime_error });
            if !is_answered {
                break;
            }
        }
    }
    // Calls that were all refused leave the server as they found it.
    let left_no_trace = |Invalid { seen, .. }: &Invalid| {
        let has_changed_root = seen.effects.files.iter().any(|effect| effect.zone == Zone::Root);
        wording::objects_to_input(seen)
            && !has_changed_root
            && seen.effects.programs.is_empty()
            && seen.requests.is_empty()
    };
    if sent.iter().all(left_no_trace) {
        server.give_back(instance).await
    } else {
        instance.stop().await
    }
    Ok(sent)
}

/// A tool that takes a path also gets calls with a valid one, if it has a root that the harness owns.
fn calls_for(conditions: &Conditions, tool: &Operation) -> Vec<InvalidCall> {
    let mut calls = invalid_calls(tool);
    let takes_own_paths =
        tool.packs().contains(&PackId::Fs) && tool.secondary.is_empty() && conditions.unrooted().is_none();
    if takes_own_paths && let Some(Value::Object(valid)) = tool.arguments(&first_filling(conditions, false)) {
        calls.extend(invalid_calls_beside_targets(tool, &valid));
    }
    calls
}
