//! Sends the calls that break a tool's own schema.

use std::sync::Arc;

use crate::record::PackId;
use crate::runtime::{Call, InstanceKind, Observation, Server, StartError, wording};
use crate::surface::{InvalidCall, Operation, invalid_calls};

pub(crate) struct Invalid {
    /// What is wrong with the call: `omits the required "path"`.
    pub(crate) label: String,
    pub(crate) seen: Observation,
    pub(crate) exposes_runtime_error: bool,
}

pub(crate) async fn send(server: &Server, operations: &[Arc<Operation>]) -> Result<Vec<Invalid>, StartError> {
    let tools = operations.iter().filter(|operation| operation.tool.is_tool() && operation.may_be_called());
    let work: Vec<_> = tools.map(|tool| (tool, invalid_calls(tool))).filter(|(_, calls)| !calls.is_empty()).collect();
    if work.is_empty() {
        return Ok(Vec::new());
    }
    // A lenient server acts on such a call, so it is sealed if it can be.
    let mut instance = server.take(InstanceKind::new(server.conditions.explored)).await?;
    let mut sent = Vec::new();
    for (tool, calls) in work {
        for InvalidCall { label, arguments } in calls {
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
        wording::objects_to_input(seen) && seen.effects.programs.is_empty() && seen.requests.is_empty()
    };
    if sent.iter().all(left_no_trace) {
        server.give_back(instance).await
    } else {
        instance.stop().await
    }
    Ok(sent)
}
