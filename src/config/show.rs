//! The plan as a config again: what each server gets once everything is merged, with no secret in it.

use serde_json::{Map, json};

use super::{Plan, ServerPlan, yaml};
use crate::json::map_strings;

impl Plan {
    pub(crate) fn to_yaml(&self) -> Result<String, serde_yaml::Error> {
        let redacted = |server: &ServerPlan| map_strings(server.written.clone(), &|text| self.secrets.redact(&text));
        let servers: Map<_, _> = self.servers.iter().map(|server| (server.name.clone(), redacted(server))).collect();
        let mut summaries = self.servers.iter().map(|server| &server.summary);
        yaml::commented(&json!({ "schema_version": 1, "servers": servers }), |line| {
            let names_server = line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ':']));
            let Some(summary) = names_server.then(|| summaries.next()).flatten() else { return Vec::new() };
            let heading = format!("{}, hash {}", if summary.standard { "STANDARD" } else { "CUSTOM" }, summary.hash);
            let differences = summary.standard_diff.iter().map(|difference| format!("  {}", difference.escape_debug()));
            std::iter::once(heading).chain(differences).collect()
        })
    }
}
