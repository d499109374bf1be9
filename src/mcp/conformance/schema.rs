//! A tool's JSON Schemas: whether each is valid in its dialect, and whether a result meets the output schema.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, ReferencingError, ValidationError, ValidationOptions};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{Violation, quoted};
use crate::mcp::limits::Size;
use crate::mcp::revision::Revision;
use crate::pattern::pattern;

/// A larger schema is not compiled: that takes many times its size in memory.
const SCHEMA_LIMIT: Size = Size { bytes: 1 << 20, values: 25_000 };
const PATTERN_BYTES: usize = 256 * 1024;
/// References can make a short schema take for ever, so the work is counted before it is done.
const STEP_LIMIT: usize = 200_000;
const DEPTH_LIMIT: usize = 100;
/// The formats on which validators agree.
const CHECKED_FORMATS: [&str; 4] = ["date-time", "date", "uuid", "uri"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum SchemaFlaw {
    /// Breaks its dialect's meta-schema.
    Invalid { dialect: &'static str, how: String },
    /// A `$ref` that leads to nothing in the schema.
    DanglingRef(String),
    /// A `$schema` that names none of the published dialects.
    UnknownDialect(String),
}

pub(super) fn flaw(schema: &Value, revision: Revision) -> Option<SchemaFlaw> {
    let text = schema.to_string();
    Size::of(&text, SCHEMA_LIMIT)?;
    let dialect = match dialect(schema, revision) {
        Ok(dialect) => dialect,
        Err(flaw) => return Some(flaw),
    };
    // Compiling is the costly part, and only a reference needs it.
    let error = text.contains("\"$ref\"").then(|| options(dialect).build(schema).err())??;
    let target = match error.kind() {
        ValidationErrorKind::Referencing(error) => match error {
            ReferencingError::PointerToNowhere { pointer } | ReferencingError::InvalidArrayIndex { pointer, .. } => {
                format!("#{pointer}")
            }
            ReferencingError::NoSuchAnchor { anchor } => format!("#{anchor}"),
            ReferencingError::Unretrievable { uri, .. } => uri.clone(),
            _ => return None,
        },
        _ => return None,
    };
    Some(SchemaFlaw::DanglingRef(quoted(&target)))
}

/// Holds the result of a call to the `outputSchema` in the tool's definition. Errors are exempt.
pub(crate) fn check_output(definition: &Value, result: &Value, revision: Revision) -> Option<Violation> {
    let schema = definition.get("outputSchema").filter(|schema| schema.is_object())?;
    if !result.is_object() || result["isError"] == true || result["resultType"] == "input_required" {
        return None;
    }
    let Some(output) = result.get("structuredContent") else { return Some(Violation::OutputMissing) };
    Size::of(&schema.to_string(), SCHEMA_LIMIT)?;
    Work { root: schema, steps_left: STEP_LIMIT }.spend(schema, output, 0)?;
    let options = options(dialect(schema, revision).ok()?);
    // Validators differ on whether a space may stand for the `T`, and all want the time zone.
    let date_time =
        |text: &str| pattern!(r"(?i-u)^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)$").is_match(text);
    let strict =
        options.clone().should_validate_formats(true).with_format("date-time", date_time).build(schema).ok()?;
    let strictest = strict.validate(output).err()?;
    match options.should_validate_formats(false).build(schema).ok()?.validate(output) {
        Err(error) if matches!(error.kind(), ValidationErrorKind::BacktrackLimitExceeded { .. }) => None,
        Err(error) => Some(Violation::OutputMismatch(describe(&error))),
        Ok(()) => matches!(strictest.kind(), ValidationErrorKind::Format { format } if CHECKED_FORMATS.contains(&format.as_str()))
            .then(|| Violation::OutputFormat(describe(&strictest))),
    }
}

fn options(dialect: Draft) -> ValidationOptions<'static> {
    let patterns = PatternOptions::fancy_regex().size_limit(PATTERN_BYTES).backtrack_limit(10_000);
    jsonschema::options().offline().with_draft(dialect).with_pattern_options(patterns)
}

/// The dialect in which the schema is valid. Revisions before 2025-11-25 name no default, so any will do.
fn dialect(schema: &Value, revision: Revision) -> Result<Draft, SchemaFlaw> {
    let (first, others): (_, &[Draft]) = match schema["$schema"].as_str() {
        Some(uri) if Draft::from_schema_uri(uri) == Draft::Unknown => {
            return Err(SchemaFlaw::UnknownDialect(quoted(uri)));
        }
        Some(uri) => (Draft::from_schema_uri(uri), &[]),
        None if revision >= Revision::V2025_11_25 => (Draft::Draft202012, &[]),
        None => (Draft::Draft202012, &[Draft::Draft7, Draft::Draft4]),
    };
    let Err(flaw) = check_in(first, schema) else { return Ok(first) };
    others.iter().copied().find(|other| check_in(*other, schema).is_ok()).ok_or(flaw)
}

fn check_in(draft: Draft, schema: &Value) -> Result<(), SchemaFlaw> {
    let (dialect, checked) = match draft {
        Draft::Draft4 => ("draft-04", jsonschema::draft4::meta::validate(schema)),
        Draft::Draft6 => ("draft-06", jsonschema::draft6::meta::validate(schema)),
        Draft::Draft7 => ("draft-07", jsonschema::draft7::meta::validate(schema)),
        Draft::Draft201909 => ("2019-09", jsonschema::draft201909::meta::validate(schema)),
        _ => ("2020-12", jsonschema::draft202012::meta::validate(schema)),
    };
    // Whether a pattern or a URI is well formed depends on who reads it.
    let error = checked.err().filter(|error| !matches!(error.kind(), ValidationErrorKind::Format { .. }));
    error.map_or(Ok(()), |error| Err(SchemaFlaw::Invalid { dialect, how: describe(&error) }))
}

/// Without the value, which may be large and differs from call to call.
fn describe(error: &ValidationError) -> String {
    let place = error.instance_path().as_str();
    quoted(&error.masked_with(if place.is_empty() { "the top level" } else { place }).to_string())
}

/// An upper bound on what a validator does: every branch is taken.
struct Work<'s> {
    root: &'s Value,
    steps_left: usize,
}

impl Work<'_> {
    /// `None` if it is too much, or cannot be told.
    fn spend(&mut self, schema: &Value, value: &Value, depth: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1).filter(|_| depth < DEPTH_LIMIT)?;
        let root = self.root;
        let mut visit = |schema: &Value, value: &Value| self.spend(schema, value, depth + 1);
        if let Value::Array(branches) = schema {
            return branches.iter().try_for_each(|branch| visit(branch, value));
        }
        let items = || value.as_array().into_iter().flatten();
        let members = || value.as_object().into_iter().flatten();
        for (keyword, inner) in schema.as_object().into_iter().flatten() {
            let mut named = inner.as_object().into_iter().flatten();
            match keyword.as_str() {
                "$ref" => {
                    let pointer = percent_decode_str(inner.as_str()?.strip_prefix('#')?).decode_utf8().ok()?;
                    visit(root.pointer(&pointer)?, value)?;
                }
                "$dynamicRef" | "$recursiveRef" => return None,
                // It would change what the references below it mean.
                "$id" if !std::ptr::eq(schema, root) => return None,
                "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => visit(inner, value)?,
                "dependentSchemas" | "dependencies" => named.try_for_each(|(_, schema)| visit(schema, value))?,
                "properties" => members().try_for_each(|(name, member)| visit(&inner[name], member))?,
                "patternProperties" => {
                    named.try_for_each(|(_, schema)| members().try_for_each(|(_, member)| visit(schema, member)))?;
                }
                "additionalProperties" | "unevaluatedProperties" | "propertyNames" if inner.is_object() => {
                    members().try_for_each(|(_, member)| visit(inner, member))?;
                }
                "items" | "prefixItems" | "additionalItems" | "unevaluatedItems" | "contains" => {
                    items().try_for_each(|item| visit(inner, item))?;
                }
                _ => {}
            }
        }
        Some(())
    }
}
