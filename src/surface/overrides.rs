//! What the user said about a tool, in `tools.overrides` and `sql_tools`. It always wins.

use indexmap::IndexMap;

use super::classifier::Readings;
use super::recognise::Strength;
use super::schema::Schema;
use super::{Slot, Tool};
use crate::config::{Origin, SqlTool, ToolOverride};
use crate::record::Class;

pub(super) struct Explicit<'a> {
    pub(super) tool: &'a Tool,
    pub(super) schema: &'a Schema,
    pub(super) slots: &'a IndexMap<String, Slot>,
}

impl Explicit<'_> {
    /// Corrects the readings, and returns the class that the user gave, with the key that gave it.
    pub(super) fn apply(
        &self,
        setting: Option<&ToolOverride>,
        sql_tool: Option<&SqlTool>,
        readings: &mut Readings,
    ) -> Result<Option<(Class, &'static str)>, String> {
        let mut explicit = None;
        if let Some(entry) = sql_tool {
            let located = |problem| locate(&entry.origin, "sql_tools", problem);
            let is_known = |key: &&String| self.schema.properties().iter().any(|property| property.key == **key);
            if let Some(key) = entry.args.keys().find(|key| !is_known(key)) {
                return Err(located(self.lacks(key)));
            }
            self.assign(Class::Sql, entry.arg.as_slice(), readings).map_err(located)?;
            explicit = Some((Class::Sql, "sql_tools"));
        }
        if let Some(setting) = setting {
            let located = |problem| locate(&setting.origin, "tools.overrides", problem);
            for (class, names) in &setting.params {
                self.assign(*class, names, readings).map_err(located)?;
            }
            if let Some(class) = setting.class.or_else(|| setting.params.keys().min().copied()) {
                self.assign(class, &[], readings).map_err(located)?;
                explicit = Some((class, "tools.overrides"));
            }
        }
        Ok(explicit)
    }

    /// Makes the named parameters the only targets of the class. With no names, sees that the class has one.
    fn assign(&self, class: Class, names: &[String], readings: &mut Readings) -> Result<(), String> {
        let is_target = !matches!(class, Class::Text | Class::Opaque);
        let mut indices = names.iter().map(|name| self.index_of(name)).collect::<Result<Vec<_>, _>>()?;
        if indices.is_empty() && is_target {
            indices = self.implied(class, readings)?;
        }
        for (_, strength) in readings.iter_mut().flatten().filter(|(read_as, _)| *read_as == class) {
            *strength = Strength::Doubtful;
        }
        for index in indices {
            readings[index] = is_target.then_some((class, Strength::Strong));
        }
        Ok(())
    }

    /// The parameters that an override with only a class must mean.
    fn implied(&self, class: Class, readings: &Readings) -> Result<Vec<usize>, String> {
        let matching = |test: &dyn Fn(usize) -> bool| (0..readings.len()).filter(|index| test(*index)).collect();
        let read_as =
            |index: usize, least| readings[index].is_some_and(|(read, strength)| read == class && strength >= least);
        let open = |index: usize| !self.slots[index].enumerated;
        let recognised: [Vec<usize>; 2] =
            [Strength::Generic, Strength::Doubtful].map(|least| matching(&|index| read_as(index, least)));
        let remaining: [Vec<usize>; 3] = [
            matching(&|index| class == Class::Git && readings[index].is_some_and(|(read, _)| read == Class::Path)),
            matching(&|index| open(index) && self.slots[index].required),
            matching(&open),
        ];
        let recognised = recognised.into_iter().find(|indices| !indices.is_empty());
        recognised.or_else(|| remaining.into_iter().find(|indices| indices.len() == 1)).ok_or_else(|| {
            format!(
                "cannot tell which parameter of \"{}\" takes the {class}; name it with `params` (`arg` in sql_tools). {}",
                self.tool.name,
                                self.listing()
            )
        })
    }

    fn index_of(&self, name: &str) -> Result<usize, String> {
        let by_last_part = || self.slots.keys().position(|full| full.rsplit('.').next() == Some(name));
        self.slots.get_index_of(name).or_else(by_last_part).ok_or_else(|| {
            if self.schema.properties().iter().any(|property| property.key == name) {
                format!("parameter \"{name}\" of \"{}\" is not a string. {}", self.tool.name, self.listing())
            } else {
                self.lacks(name)
            }
        })
    }

    fn lacks(&self, name: &str) -> String {
        format!("tool \"{}\" has no parameter \"{name}\". {}", self.tool.name, self.listing())
    }

    fn listing(&self) -> String {
        let top_level = self.schema.properties().iter().map(|property| &property.key);
        let names: indexmap::IndexSet<&str> = top_level.chain(self.slots.keys()).map(String::as_str).collect();
        if names.is_empty() {
            return "It has no parameters.".to_owned();
        }
        format!("Its parameters: {}", Vec::from_iter(names).join(", "))
    }
}

fn locate(origin: &Origin, key: &str, problem: String) -> String {
    if origin.0.is_empty() { format!("{key}: {problem}") } else { format!("{}: {key}: {problem}", origin.0) }
}
