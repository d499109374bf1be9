//! The plan as a config again: what each server gets once everything is merged, with no secret in it.

use serde_json::json;

use super::Plan;
use crate::json::map_strings;

impl Plan {
    pub(crate) fn to_yaml(&self) -> Result<String, serde_yaml::Error> {
        let mut text = "schema_version: 1\nservers:\n".to_owned();
        for server in &self.servers {
            let summary = &server.summary;
            text += &format!("  # {}, hash {}\n", if summary.standard { "STANDARD" } else { "CUSTOM" }, summary.hash);
            for difference in &summary.standard_diff {
                text += &format!("  #   {}\n", difference.escape_debug());
            }
            let redacted = map_strings(server.written.clone(), &|text| self.secrets.redact(&text));
            let entry = serde_yaml::to_string(&json!({ &server.name: redacted }))?;
            text += &textwrap::indent(&entry, "  ");
        }
        Ok(text)
    }
}
