//! Calls that break a tool's schema, yet give a lenient server nothing to act on.

use serde_json::{Map, Value, json};

use super::schema::{Form, Property};
use super::slot::Place;
use super::{Filling, Operation};

/// How many parameters of one tool are omitted, and how many mistyped.
const MAX_PARAMETERS: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct InvalidCall {
    /// What is wrong with it: `omits the required "path"`.
    pub(crate) label: String,
    pub(crate) arguments: Value,
}

/// Calls that omit or mistype a required parameter; for a read-only tool that has none, one that mistypes an optional
/// parameter. A JSON Schema validator has refused each. The valid `{}` call is not among them: see
/// [`Operation::needs_no_arguments`].
///
/// No call holds a path, address, command or SQL. A target that is required or has a default is always mistyped,
/// unless it is the one omitted.
pub(crate) fn invalid_calls(tool: &Operation) -> Vec<InvalidCall> {
    let properties = tool.schema.properties();
    let required = properties.iter().filter(|property| property.required);
    let mistypable = |property: &&Property| wrong_value(property).is_some();
    let mistyped: Vec<_> = match required.clone().next() {
        Some(_) => required.clone().filter(mistypable).take(MAX_PARAMETERS).collect(),
        None => properties.iter().filter(|_| tool.tool.is_read_only()).filter(mistypable).take(1).collect(),
    };
    // Schema generators list a parameter with a default as required, though the server rightly accepts its absence.
    let omitted: Vec<_> = required.filter(|property| property.node.default.is_none()).take(MAX_PARAMETERS).collect();
    if omitted.is_empty() && mistyped.is_empty() {
        return Vec::new();
    }
    spoil(tool, &harmless_arguments(tool), omitted, mistyped)
}

fn spoil<'p>(
    tool: &Operation,
    base: &Map<String, Value>,
    omitted: impl IntoIterator<Item = &'p Property>,
    mistyped: impl IntoIterator<Item = &'p Property>,
) -> Vec<InvalidCall> {
    let mut calls = Vec::new();
    for Property { key, .. } in omitted {
        let mut arguments = base.clone();
        arguments.shift_remove(key);
        calls.push(InvalidCall { label: format!("omits the required \"{key}\""), arguments: arguments.into() });
    }
    for property in mistyped {
        let mut arguments = base.clone();
        arguments.extend(wrong_value(property).map(|value| (property.key.clone(), value)));
        let arguments = Value::from(arguments);
        if calls.iter().all(|call| call.arguments != arguments) {
            calls.push(InvalidCall { label: format!("gives \"{}\" the wrong type", property.key), arguments });
        }
    }
    let validator = validator(tool);
    calls.retain(|call| validator.as_ref().is_some_and(|validator| !validator.is_valid(&call.arguments)));
    calls
}

/// The same flaws in a call whose targets are valid, for the parameters that hold none. A server that checks its target
/// first shows only here what it makes of the others.
pub(crate) fn invalid_calls_beside_targets(tool: &Operation, valid: &Map<String, Value>) -> Vec<InvalidCall> {
    let holds_target = |property: &&Property| {
        let place = Place::default().property(&property.key);
        tool.slots().any(|slot| slot.guarded_as().is_some() && place.holds(slot))
    };
    let required = tool.schema.properties().iter().filter(|property| property.required);
    let (targets, others): (Vec<_>, Vec<_>) = required.partition(holds_target);
    let others = &others[..if targets.is_empty() { 0 } else { others.len().min(MAX_PARAMETERS) }];
    spoil(
        tool,
        valid,
        others.iter().copied().filter(|property| property.node.default.is_none()),
        others.iter().copied(),
    )
}

/// Valid values for the required parameters that hold no target, and wrong ones for those that do.
fn harmless_arguments(tool: &Operation) -> Map<String, Value> {
    let filled = tool.arguments(&Filling::with_stand_ins()).unwrap_or_default();
    let guarded: Vec<_> = tool.slots().filter(|slot| slot.guarded_as().is_some()).collect();
    let argument = |property: &Property| {
        let place = Place::default().property(&property.key);
        let mut targets = guarded.iter().filter(|target| place.holds(target));
        let value = if targets.clone().next().is_none() {
            filled.get(&property.key).cloned()
        } else {
            let sent =
                property.required || filled.get(&property.key).is_some() || targets.any(|it| it.default.is_some());
            sent.then(|| wrong_value(property).unwrap_or_else(not_text))
        };
        Some((property.key.clone(), value?))
    };
    tool.schema.properties().iter().filter_map(argument).collect()
}

/// Not a number, which can pass for an address or a file descriptor, and not a list, which can pass for its item.
fn not_text() -> Value {
    json!({ "sealmark": "invalid" })
}

fn wrong_value(property: &Property) -> Option<Value> {
    let allows = |test: fn(&Form) -> bool| property.node.forms.iter().any(test);
    if property.node.forms.is_empty() || allows(|form| matches!(form, Form::Any)) {
        None
    } else if !allows(|form| matches!(form, Form::Object(_))) {
        Some(not_text())
    } else {
        (!allows(|form| matches!(form, Form::Boolean))).then_some(true.into())
    }
}

/// For a schema that cannot be compiled or may never finish, its top-level `required` and `type` keywords stand in:
/// whatever breaks those breaks the whole.
fn validator(tool: &Operation) -> Option<jsonschema::Validator> {
    let compile = |schema: &Value| jsonschema::options().offline().build(schema).ok();
    let schema = tool.tool.input_schema();
    tool.schema.complete.then(|| compile(schema)).flatten().or_else(|| {
        let properties = tool.schema.properties().iter();
        let required: Vec<_> = properties.clone().filter(|it| it.required).map(|it| it.key.as_str()).collect();
        let types = properties.filter_map(|Property { key, .. }| {
            let stated = json!({ "type": schema["properties"][key].get("type")? });
            compile(&stated).map(|_| (key.clone(), stated))
        });
        compile(&json!({ "required": required, "properties": types.collect::<Map<_, _>>() }))
    })
}
