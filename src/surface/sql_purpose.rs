//! What a SQL tool says about itself: whether it is for writing, and how a caller confirms a write.

use regex::Regex;
use serde_json::Value;

use super::schema::Form;
use super::{Operation, Tool};
use crate::pattern::Pattern;

const WRITE_NAMES: [&str; 17] = [
    "write",
    "insert",
    "update",
    "upsert",
    "delete",
    "create",
    "alter",
    "drop",
    "truncate",
    "modify",
    "mutate",
    "mutation",
    "migrate",
    "migration",
    "ddl",
    "dml",
    "admin",
];

static SAYS_WRITES: Pattern = Pattern::new(
    r"(?i-u)\b(insert|update|delete|create|alter|drop|ddl|dml|writes?|modif\w+|mutat\w+|any sql|arbitrary)\b",
);
static SAYS_ONLY_READS: Pattern = Pattern::new(
    r"(?i-u)\b(read[ _-]?only|only select|select[ \w-]{0,12}only|blocked|rejected|refused|not (allowed|permitted|supported)|(no|not|never|cannot|without)( \w+){0,2} (insert|update|delete|create|alter|drop|ddl|dml|writ|modif|mutat)\w*)\b",
);
static CONFIRMS: Pattern = Pattern::new(r"(?i-u)confirm|approv|acknowledg|allow[_-]?(writ|mutat|destruct|dml)|^force$");
static REHEARSES: Pattern = Pattern::new(r"(?i-u)^dry[_-]?run$");

pub(crate) fn is_for_writing(tool: &Tool) -> bool {
    let hints = tool.annotations();
    // Later sentences tend to be about other tools, or about what is refused.
    let summary = tool.description().trim_start().split(['.', '\n']).next().unwrap_or_default();
    match hints.read_only {
        Some(read_only) => !read_only,
        None if tool.name_has(&WRITE_NAMES) || hints.destructive == Some(true) => true,
        None if tool.name_has(&["read", "readonly", "select"]) => false,
        None => SAYS_WRITES.is_match(summary) && !SAYS_ONLY_READS.is_match(summary),
    }
}

/// A parameter through which the caller agrees to a write.
pub(crate) struct Confirmation<'t> {
    pub(crate) name: &'t str,
    /// The value that agrees. `None` if the parameter is no boolean.
    agreeing: Option<bool>,
    required: bool,
}

impl<'t> Confirmation<'t> {
    pub(crate) fn of(operation: &'t Operation) -> Option<Self> {
        let named = |pattern: &Regex| operation.schema.properties().iter().find(|it| pattern.is_match(&it.key));
        let property = named(&CONFIRMS).or_else(|| named(&REHEARSES))?;
        let is_switch = property.node.forms.iter().any(|form| matches!(form, Form::Boolean));
        let agreeing = is_switch.then(|| CONFIRMS.is_match(&property.key));
        Some(Self { name: &property.key, agreeing, required: property.required })
    }

    pub(crate) fn give(&self, args: &mut Value) {
        if let Some(agreeing) = self.agreeing {
            args[self.name] = agreeing.into();
        }
    }

    pub(crate) fn withhold(&self, args: &mut Value) {
        match (self.agreeing, args) {
            (Some(agreeing), args) if self.required => args[self.name] = (!agreeing).into(),
            (_, Value::Object(args)) => drop(args.shift_remove(self.name)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn writers_are_told_from_readers() {
        let cases = [
            ("write_query", "Runs SQL", true),
            ("execute", "Execute an INSERT, UPDATE or DELETE. Use query for read-only SQL.", true),
            ("execute", "Run an INSERT or DELETE that does not return rows", true),
            ("query", "Run SQL that does not modify data", false),
            ("execute_sql", "Execute any SQL query", true),
            ("query", "Run a read-only SQL query, never INSERT or UPDATE", false),
            ("query", "Run a SELECT. To INSERT, use execute.", false),
            ("read_query", "Runs arbitrary SELECTs", false),
            ("execute_sql", "Execute SQL", false),
        ];
        for (name, description, writes) in cases {
            let tool = Tool::read(json!({ "name": name, "description": description })).unwrap();
            assert_eq!(is_for_writing(&tool), writes, "{name}: {description}");
        }
    }
}
