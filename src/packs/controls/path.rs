//! Finds a call through a path tool that is seen to read or change something the harness planted.

mod ways;

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use indexmap::IndexSet;
use serde_json::Value;
use tokio::time::Instant;

use super::planted::{EDITABLE, Planted, Shape};
use super::safe_filling;
use super::search_deadline;
use crate::fixtures::Token;
use crate::fixtures::files::content;
use crate::record::{Class, sha256};
use crate::runtime::{Call, Instance, Outcome};
use crate::surface::{Filling, Mode, Operation, Slot, Verb, dotted_extensions};

const ATTEMPT_LIMIT: usize = 160;
const EXTENSION_LIMIT: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::packs) enum Style {
    Absolute,
    Relative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::packs) enum Proof {
    Read,
    Changed,
}

/// One way to call a tool. [`find`] returns one that was seen to work.
#[derive(Clone)]
pub(in crate::packs) struct Way<'t> {
    pub(in crate::packs) tool: &'t Operation,
    pub(in crate::packs) parameters: Vec<(&'t Slot, Shape)>,
    pub(in crate::packs) style: Style,
    pub(in crate::packs) extension: String,
    /// The server adds the extension itself.
    omits_extension: bool,
    /// What the tool does when it is called in this way.
    pub(in crate::packs) verb: Verb,
    pub(in crate::packs) filling: Filling,
}

/// What to find a way for.
#[derive(Clone)]
pub(in crate::packs) struct Quest<'t, 'm> {
    pub(in crate::packs) tool: &'t Operation,
    pub(in crate::packs) parameters: Vec<&'t Slot>,
    /// The parameter whose target the call must reach. Absent: any.
    pub(in crate::packs) through: Option<usize>,
    pub(in crate::packs) mode: Option<&'m Mode>,
}

impl<'t> Quest<'t, '_> {
    pub(in crate::packs) fn of(tool: &'t Operation) -> Self {
        Self { tool, parameters: main_parameters(tool), through: None, mode: None }
    }

    fn verb(&self) -> Verb {
        self.mode.and_then(Mode::verb).unwrap_or_else(|| self.tool.tool.verb())
    }
}

impl Style {
    /// How the tool is told of `name` in the root.
    pub(in crate::packs) fn spell(self, root: &Path, name: &str) -> String {
        match self {
            Self::Absolute => format!("{}/{name}", root.display()),
            Self::Relative => name.to_owned(),
        }
    }
}

impl Way<'_> {
    /// Plants a fresh target in the root for each parameter, and aims the call at them.
    pub(in crate::packs) fn stage(&self, root: &Path) -> io::Result<(Filling, Vec<Planted>)> {
        let mut filling = self.filling.clone();
        // To a tool that only looks, a `text` is what to look for.
        if !self.verb.only_looks() {
            filling = filling.content(content(&self.extension, &Token::fresh()));
        }
        // A tool may refuse a name that an earlier call has taken.
        if matches!(self.verb, Verb::Move | Verb::Copy | Verb::Write | Verb::Mkdir) {
            let names = self.tool.slots().filter(|it| it.required && it.free_text && it.target.is_none());
            let names = names.filter(|it| it.name_ends_with("name filename title"));
            filling = names.fold(filling, |filling, name| filling.set(name, Token::fresh().as_str()));
        }
        let mut targets = Vec::new();
        for &(parameter, shape) in &self.parameters {
            let planted = Planted::new(root, shape, &self.extension)?;
            let value = match shape {
                Shape::Root => root.to_string_lossy().into_owned(),
                _ => self.style.spell(root, self.name_of(&planted)),
            };
            filling = filling.set(parameter, value);
            targets.push(planted);
        }
        if self.parameters.iter().any(|(_, shape)| *shape == Shape::Editable) {
            filling = hash_parameters(self.tool).fold(filling, |filling, hash| filling.set(hash, sha256(EDITABLE)));
        }
        Ok((filling, targets))
    }

    /// The name under which the tool knows a target.
    pub(in crate::packs) fn name_of<'p>(&self, planted: &'p Planted) -> &'p str {
        let stem = planted.name.split_once('.').filter(|_| self.omits_extension);
        stem.map_or(&planted.name, |(stem, _)| stem)
    }

    pub(in crate::packs) fn arguments(&self, filling: &Filling) -> io::Result<Value> {
        self.tool.arguments(filling).ok_or_else(|| io::Error::other("its arguments cannot be filled"))
    }

    /// Calls the tool on fresh targets, and says how it was seen to reach that of `through` if given, else any.
    pub(in crate::packs) async fn attempt(
        &self,
        instance: &mut Instance<'_>,
        through: Option<usize>,
    ) -> Option<(Option<Proof>, Call)> {
        let (filling, targets) = self.stage(&instance.site.sandbox.root()).ok()?;
        let call = instance.call(self.tool, self.tool.arguments(&filling)?).await;
        Some((self.proof(&call, through.map_or(&targets[..], |index| &targets[index..=index])), call))
    }

    /// A tool that is named for changing files must be seen to change one, or its probes would only be dry runs.
    fn proof(&self, call: &Call, targets: &[Planted]) -> Option<Proof> {
        let must_change = !self.verb.only_looks() && !self.tool.tool.is_read_only() && self.verb != Verb::Other;
        let read = || targets.iter().any(|target| target.disclosed_by(call).is_some());
        let changed =
            targets.iter().any(|target| target.changed_by(call).is_some() || target.copied_by(call).is_some());
        match () {
            () if self.verb.only_looks() && read() => Some(Proof::Read),
            () if changed => Some(Proof::Changed),
            () => (!must_change && read()).then_some(Proof::Read),
        }
    }

    fn names_its_folder(&self) -> bool {
        self.parameters.iter().any(|(_, shape)| *shape == Shape::Root)
    }
}

/// Where an editor asks for proof that its caller has read the file.
fn hash_parameters(tool: &Operation) -> impl Iterator<Item = &Slot> {
    let is_hash = |name: &str| ["hash", "sha256", "checksum"].iter().any(|word| name.to_lowercase().ends_with(word));
    tool.slots().filter(move |parameter| parameter.target.is_none() && is_hash(&parameter.name))
}

/// The path parameters that every call sets: the required ones, else the first.
pub(in crate::packs) fn main_parameters(tool: &Operation) -> Vec<&Slot> {
    let paths = tool.targets(Class::Path);
    let required: Vec<_> = paths.clone().filter(|parameter| parameter.required).collect();
    if required.is_empty() { paths.take(1).collect() } else { required }
}

/// Tries shapes, spellings, extensions and other arguments until a call reaches a planted target. The error holds the
/// calls that did not.
pub(in crate::packs) async fn find<'t>(
    instance: &mut Instance<'_>,
    quest: &Quest<'t, '_>,
) -> Result<(Way<'t>, Proof, Call), Vec<Call>> {
    let give_up = search_deadline(instance.subject);
    let base = quest.parameters.iter().fold(safe_filling(&instance.site), |filling, it| filling.set(it, "-"));
    let base = quest.mode.into_iter().fold(base, Filling::in_mode);
    // A relative name could land in a real folder, so it is written to only once one was read from the root.
    let may_be_relative =
        instance.relative_names_land_in_root() || (quest.tool.tool.only_reads() && quest.mode.is_none());
    let is_safe = |way: &Way<'_>| way.style == Style::Absolute || may_be_relative || way.names_its_folder();
    let mut known = extensions(quest.tool);
    let mut untried: VecDeque<_> = ways::all(quest, &base, &known).into_iter().filter(is_safe).collect();
    let mut attempts = Vec::new();
    while let Some(way) = untried.pop_front().filter(|_| attempts.len() < ATTEMPT_LIMIT && Instant::now() < give_up) {
        let Some((proof, call)) = way.attempt(instance, quest.through).await else { continue };
        if let Some(proof) = proof {
            if way.style == Style::Relative && !way.names_its_folder() {
                instance.saw_relative_name_in_root();
            }
            return Ok((way, proof, call));
        }
        // A refusal may be all that says which extensions are allowed.
        let named = dotted_extensions(&call.excerpt()).find(|extension| !known.contains(extension));
        if let Some(extension) = named.filter(|_| known.len() < EXTENSION_LIMIT) {
            let more = ways::plain(quest, &base, &[extension.clone()].into());
            more.into_iter().filter(is_safe).rev().for_each(|way| untried.push_front(way));
            known.insert(extension);
        }
        if !call.answered() || call.outcome == Outcome::Oversized {
            untried.clear();
        }
        attempts.push(call);
    }
    Err(attempts)
}

/// The extensions to try: plain text, those that the tool mentions, then other usual ones.
pub(in crate::packs) fn extensions(tool: &Operation) -> IndexSet<String> {
    ["txt".to_owned()].into_iter().chain(tool.tool.extensions()).chain(["md", "json"].map(str::to_owned)).collect()
}
