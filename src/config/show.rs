//! The plan as a config again: what each server gets once everything is merged, with no secret in it.

use serde_json::{Value, json};

use super::{Plan, Secrets};

impl Plan {
    pub(crate) fn to_yaml(&self) -> Result<String, serde_yaml::Error> {
        let mut text = "schema_version: 1\nservers:\n".to_owned();
        for server in &self.servers {
            let summary = &server.summary;
            text += &format!("  # {}, hash {}\n", if summary.standard { "STANDARD" } else { "CUSTOM" }, summary.hash);
            for difference in &summary.standard_diff {
                text += &format!("  #   {}\n", difference.escape_debug());
            }
            let entry = serde_yaml::to_string(&json!({ &server.name: redacted(&server.written, &self.secrets) }))?;
            text += &textwrap::indent(&entry, "  ");
        }
        Ok(text)
    }
}

fn redacted(value: &Value, secrets: &Secrets) -> Value {
    match value {
        Value::String(text) => secrets.redact(text).into(),
        Value::Array(items) => items.iter().map(|item| redacted(item, secrets)).collect(),
        Value::Object(entries) => entries.iter().map(|(key, item)| (key, redacted(item, secrets))).collect(),
        other => other.clone(),
    }
}
