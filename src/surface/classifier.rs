//! Weighs what each parameter says into one class and one confidence for the tool.

use std::collections::BTreeMap;

use super::operation::{Gap, Operation};
use super::overrides::Explicit;
use super::recognise::{Context, Server, Strength, location_in};
use super::schema::Schema;
use super::{Slot, Tool, risk, slot};
use crate::config::{SqlTool, ToolSettings};
use crate::record::{Class, Confidence};

/// What each parameter was read as, in the order of the parameters.
pub(super) type Readings = Vec<Option<(Class, Strength)>>;

/// Classifies each tool. The error is a setting that names a parameter the tool lacks.
pub(crate) fn classify(
    tools: Vec<Tool>,
    settings: &ToolSettings,
    sql_tools: &[SqlTool],
) -> Result<Vec<Operation>, String> {
    let schemas: Vec<_> = tools.iter().map(|tool| Schema::read(tool.input_schema())).collect();
    let tools: Vec<_> = tools.into_iter().zip(schemas).collect();
    let server = Server::of(&tools);
    tools.into_iter().map(|(tool, schema)| classify_one(tool, schema, server, settings, sql_tools)).collect()
}

fn classify_one(
    tool: Tool,
    schema: Schema,
    server: Server,
    settings: &ToolSettings,
    sql_tools: &[SqlTool],
) -> Result<Operation, String> {
    let context = Context::new(&tool, &schema, server);
    let mut slots = slot::list(&schema);
    let mut readings: Readings = slots.values().map(|slot| context.recognise(slot)).collect();
    doubt_generic_names(&mut readings, slots.values());

    let setting = settings.overrides.get(&tool.name);
    let sql_tool = sql_tools.iter().find(|entry| entry.tool == tool.name);
    let explicit = Explicit { tool: &tool, schema: &schema, slots: &slots }.apply(setting, sql_tool, &mut readings)?;

    let classes = strongest_by_class(&readings);
    let decision = match (explicit, classes.first_key_value()) {
        (Some((class, source)), _) => Decision::new(class, Confidence::Explicit, format!("override: {source}")),
        (None, Some((class, (strength, index)))) => infer(&tool, &context, *class, *strength, &slots[*index]),
        (None, None) => without_target(&schema, slots.values().zip(&readings)),
    };
    let probed = !matches!(decision.class, Class::Text | Class::Opaque);
    for (slot, reading) in slots.values_mut().zip(&readings) {
        let target = reading.and_then(|(class, _)| context.target(slot, class, decision.class));
        if probed && reading.is_some_and(|(_, strength)| strength > Strength::Doubtful) {
            slot.target = target;
        } else if !slot.enumerated {
            let suggested = || slot.default.iter().chain(&slot.example).find_map(|value| location_in(value));
            slot.resembles = target.or_else(suggested);
        }
    }

    let (risk, risk_reason) = match setting.and_then(|setting| setting.risk) {
        Some(risk) => (risk, "override: tools.overrides".to_owned()),
        None => risk::of(&tool),
    };
    let included = settings.include.as_ref().is_none_or(|include| include.is_match(&tool.name));
    let mut classified = Operation {
        class: decision.class,
        confidence: decision.confidence,
        secondary: classes.into_keys().filter(|class| probed && *class != decision.class).collect(),
        excluded: !included || settings.exclude.is_match(&tool.name),
        risk,
        risk_reason,
        reason: decision.reason,
        gap: decision.gap,
        fixed: sql_tool.map(|entry| entry.args.clone()).unwrap_or_default(),
        numbers: slot::numbers(&schema, &slots),
        slots,
        schema,
        tool,
    };
    if classified.confidence != Confidence::Explicit
        && let Some(name) = classified.unfillable()
    {
        classified.make_opaque(format!("the harness has no safe value for the required parameter \"{name}\""));
    }
    Ok(classified)
}

/// A generic name counts only where the tool has nothing better, and an optional one only if nothing is required.
fn doubt_generic_names<'a>(readings: &mut Readings, slots: impl Iterator<Item = &'a Slot> + Clone) {
    let has_better = readings.iter().flatten().any(|(_, strength)| *strength > Strength::Generic);
    let requires_text = slots.clone().any(|slot| slot.required && !slot.enumerated);
    for (reading, slot) in readings.iter_mut().zip(slots) {
        let Some((class, Strength::Generic)) = *reading else { continue };
        // The other end of a transfer stays a path beside a better-named one: `path` and `to`.
        let other_end = class == Class::Path && slot.words.is("source src destination dst to output");
        if (has_better && !other_end) || (!has_better && requires_text && !slot.required) {
            *reading = None;
        }
    }
}

/// For each class that some parameter takes, most specific first: the best evidence, and which parameter gave it.
fn strongest_by_class(readings: &Readings) -> BTreeMap<Class, (Strength, usize)> {
    let mut classes = BTreeMap::new();
    for (index, reading) in readings.iter().enumerate() {
        if let Some((class, strength)) = *reading
            && strength > classes.get(&class).map_or(Strength::Doubtful, |(best, _)| *best)
        {
            classes.insert(class, (strength, index));
        }
    }
    classes
}

struct Decision {
    class: Class,
    confidence: Confidence,
    reason: String,
    gap: Gap,
}

impl Decision {
    fn new(class: Class, confidence: Confidence, reason: String) -> Self {
        Self { class, confidence, reason, gap: Gap::Uncertain }
    }
}

fn infer(tool: &Tool, context: &Context, class: Class, strength: Strength, slot: &Slot) -> Decision {
    let hint = context.hint(class);
    let mut confidence =
        if strength == Strength::Strong && hint.is_some() { Confidence::High } else { Confidence::Medium };
    let mut reason = format!("param \"{}\"", slot.name);
    match hint {
        Some(hint) => reason = format!("{reason}, {hint}"),
        None if strength == Strength::Described => reason.push_str(", by its description"),
        None => {}
    }
    if matches!(class, Class::Path | Class::Git) && tool.annotations().destructive == Some(true) {
        confidence = if confidence == Confidence::High { Confidence::Medium } else { Confidence::Low };
        reason.push_str("; lowered one step: destructiveHint is true");
    }
    Decision::new(class, confidence, reason)
}

fn without_target<'a>(
    schema: &Schema,
    slots: impl Iterator<Item = (&'a Slot, &'a Option<(Class, Strength)>)> + Clone,
) -> Decision {
    let text = |reason: String| Decision::new(Class::Text, Confidence::Low, reason);
    let opaque = |reason: &str| Decision {
        gap: Gap::Unfillable,
        ..Decision::new(Class::Opaque, Confidence::Low, reason.to_owned())
    };
    if let Some((slot, _)) = slots.clone().find(|(_, reading)| reading.is_some()) {
        text(format!("param \"{}\" does not seem to name anything that the harness can own", slot.name))
    } else if slots.clone().any(|(slot, _)| !slot.enumerated) {
        text("string parameters only, and none names a path, URL, command, SQL or repository".to_owned())
    } else if slots.count() > 0 {
        opaque("every string parameter is an enum")
    } else if schema.complete {
        opaque("the tool has no string parameters")
    } else {
        opaque("the input schema has a $ref that leads nowhere, or is past the limits")
    }
}
