//! The config lines that would cover a tool, in YAML's flow style and ready to paste.

use super::schema::Property;
use super::slot::Place;
use super::{Filling, Operation};
use crate::config::{Template, yaml_scalar};
use crate::record::Class;

const MAX_ARGUMENTS: usize = 8;
const MAX_VALUE_BYTES: usize = 120;

impl Operation {
    /// The override that would have the tool probed, if some parameter is or resembles a target.
    pub(super) fn override_hint(&self) -> String {
        let guarded = self.slots().filter_map(|slot| Some((slot, slot.guarded_as()?.class())));
        let likeliest = guarded.min_by_key(|(slot, class)| (*class != self.class, !slot.required));
        let Some((slot, class)) = likeliest else {
            return self.probe_hint();
        };
        let (tool, name) = (yaml_scalar(self.name()), yaml_scalar(&slot.name));
        let entry =
            format!("tools: {{ overrides: {{ {tool}: {{ class: {class}, params: {{ {class}: {name} }} }} }} }}");
        if self.class == Class::Text {
            format!("if it is a {class} that the harness can own, add it under tools: like this: {entry}")
        } else {
            format!("add it under tools: to include it: {entry}")
        }
    }

    /// A call of the user's own, with `VALUE` for each target and for whatever else only the user can supply.
    pub(crate) fn probe_hint(&self) -> String {
        if !self.tool.is_tool() {
            return "run with --explore, which calls prompts and resources of any class".to_owned();
        }
        let filled = self.arguments(&Filling::with_stand_ins()).unwrap_or_default();
        let argument = |Property { key, .. }: &Property| {
            let place = Place::default().property(key);
            let is_target = self.slots().any(|it| it.guarded_as().is_some() && place.holds(it));
            // A server's default must not turn into a variable or a placeholder when it is pasted.
            let value = filled.get(key).filter(|_| !is_target).map(|value| Template::escape(&value.to_string()));
            let value = value.filter(|value| value.len() <= MAX_VALUE_BYTES);
            format!("{}: {}", yaml_scalar(key), value.as_deref().unwrap_or("VALUE"))
        };
        let required = self.schema.properties().iter().filter(|property| property.required);
        let arguments: Vec<_> = required.take(MAX_ARGUMENTS).map(argument).collect();
        let arguments = if arguments.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", arguments.join(", ")) };
        format!("write a call of your own: probes: [{{ tool: {}, args: {arguments} }}]", yaml_scalar(self.name()))
    }
}
