//! The last line of defence: no secret survives anywhere in a run, whichever check wrote it.

use serde_json::{Value, json};

use crate::config::Secrets;
use crate::record::Run;

/// Fields whose values are the record's own words. A secret such as `critical` must not break them.
const OWN_WORDS: [&str; 14] = [
    "status",
    "verdict",
    "weight",
    "verifiedBy",
    "class",
    "secondary",
    "confidence",
    "risk",
    "packs",
    "observer",
    "id",
    "cappedBy",
    "check",
    "until",
];

pub(super) fn redact(run: Run, secrets: &Secrets) -> Run {
    let mut value = json!(run);
    redact_value(&mut value, secrets, &OWN_WORDS);
    serde_json::from_value(value).unwrap_or_else(|error| Run {
        status: crate::record::RunStatus::Failed,
        error: Some(secrets.redact(&format!("a secret could not be removed from the results: {error}"))),
        name: secrets.redact(&run.name),
        order: run.order,
        ..Run::default()
    })
}

fn redact_value(value: &mut Value, secrets: &Secrets, own_words: &[&str]) {
    match value {
        Value::String(text) => *text = secrets.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_value(item, secrets, own_words)),
        Value::Object(fields) => {
            for (key, field) in fields {
                let holds_words = field.is_string() || field[0].is_string();
                if !(holds_words && own_words.contains(&key.as_str())) {
                    // A tool's arguments may use any name.
                    redact_value(field, secrets, if key == "args" { &[] } else { own_words });
                }
            }
        }
        _ => {}
    }
}
