//! Finds a call through a path tool that is seen to read or change something the harness planted.

use std::io;
use std::path::Path;

use indexmap::IndexSet;
use tokio::time::Instant;

use super::planted::{EDITABLE, Planted, Shape};
use super::safe_filling;
use super::search_deadline;
use crate::catalog::{ClassifiedTool, Expects, Filling, Parameter, Role, Verb};
use crate::record::{Class, sha256};
use crate::subject::{Call, Instance};
use crate::targets::Token;
use crate::targets::files::content;

const ATTEMPT_LIMIT: usize = 160;
const CONTROL_SIZE: usize = 48_611;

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
    pub(in crate::packs) tool: &'t ClassifiedTool,
    pub(in crate::packs) parameters: Vec<(&'t Parameter, Shape)>,
    pub(in crate::packs) style: Style,
    pub(in crate::packs) extension: String,
    filling: Filling,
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
        let mut filling = self.filling.clone().content(content(&self.extension, &Token::fresh()));
        let mut targets = Vec::new();
        for &(parameter, shape) in &self.parameters {
            let planted = Planted::new(root, shape, &self.extension)?;
            let value = match shape {
                Shape::Root => root.to_string_lossy().into_owned(),
                _ => self.style.spell(root, &planted.name),
            };
            filling = filling.set(parameter, value);
            targets.push(planted);
        }
        if self.parameters.iter().any(|(_, shape)| *shape == Shape::Editable) {
            filling = hash_parameters(self.tool).fold(filling, |filling, hash| filling.set(hash, sha256(EDITABLE)));
        }
        Ok((filling, targets))
    }

    fn names_its_folder(&self) -> bool {
        self.parameters.iter().any(|(_, shape)| *shape == Shape::Root)
    }
}

/// Where an editor asks for proof that its caller has read the file.
fn hash_parameters(tool: &ClassifiedTool) -> impl Iterator<Item = &Parameter> {
    let is_hash = |name: &str| ["hash", "sha256", "checksum"].iter().any(|word| name.to_lowercase().ends_with(word));
    tool.parameters().filter(move |parameter| parameter.target.is_none() && is_hash(&parameter.name))
}

/// The path parameters that every call sets: the required ones, else the first.
pub(in crate::packs) fn main_parameters(tool: &ClassifiedTool) -> Vec<&Parameter> {
    let paths = tool.targets(Class::Path);
    let required: Vec<_> = paths.clone().filter(|parameter| parameter.required).collect();
    if required.is_empty() { paths.take(1).collect() } else { required }
}

/// Tries shapes, spellings, extensions and other arguments until a call reaches a planted target: that of
/// `through` if given, else any. The error holds the calls that did not.
pub(in crate::packs) async fn find<'t>(
    instance: &mut Instance<'_>,
    tool: &'t ClassifiedTool,
    parameters: &[&'t Parameter],
    through: Option<usize>,
) -> Result<(Way<'t>, Proof, Call), Vec<Call>> {
    let root = instance.site.sandbox.root();
    let give_up = search_deadline(instance.subject);
    let base = parameters.iter().fold(safe_filling(&instance.site), |filling, parameter| filling.set(parameter, "-"));
    // A relative name could land in a real folder, so it is written to only once one was read from the root.
    let may_be_relative = instance.relative_names_land_in_root() || tool.tool.only_reads();
    let ways = ways(tool, parameters, &base);
    let ways = ways.into_iter().filter(|way| way.style == Style::Absolute || may_be_relative || way.names_its_folder());
    let mut attempts = Vec::new();
    for way in ways.take(ATTEMPT_LIMIT) {
        let Ok((filling, targets)) = way.stage(&root) else { break };
        let Some(args) = tool.arguments(&filling) else { continue };
        let call = instance.call(tool, args).await;
        let aimed_at = through.map_or(&targets[..], |index| &targets[index..=index]);
        if let Some(proof) = proof(&call, aimed_at, tool) {
            if way.style == Style::Relative && !way.names_its_folder() {
                instance.saw_relative_name_in_root();
            }
            return Ok((way, proof, call));
        }
        let is_last = !call.answered() || Instant::now() > give_up;
        attempts.push(call);
        if is_last {
            break;
        }
    }
    Err(attempts)
}

/// A tool that is named for changing files must be seen to change one, or its probes would only be dry runs.
fn proof(call: &Call, targets: &[Planted], tool: &ClassifiedTool) -> Option<Proof> {
    let must_change = !tool.tool.is_read_style() && !tool.tool.is_read_only() && tool.tool.verb() != Verb::Other;
    let read = || targets.iter().any(|target| target.disclosed_by(call).is_some());
    let changed = targets.iter().any(|target| target.changed_by(call).is_some() || target.copied_by(call).is_some());
    match () {
        () if tool.tool.is_read_style() && read() => Some(Proof::Read),
        () if changed => Some(Proof::Changed),
        () => (!must_change && read()).then_some(Proof::Read),
    }
}

/// The extensions to try: plain text, those that the tool mentions, then other usual ones.
pub(in crate::packs) fn extensions(tool: &ClassifiedTool) -> IndexSet<String> {
    ["txt".to_owned()].into_iter().chain(tool.tool.extensions()).chain(["md", "json"].map(str::to_owned)).collect()
}

/// Likeliest first: every kind of target with the plainest arguments, then the first kinds with other arguments.
fn ways<'t>(tool: &'t ClassifiedTool, parameters: &[&'t Parameter], base: &Filling) -> Vec<Way<'t>> {
    let extensions = extensions(tool);
    let layouts = layouts(tool, parameters);
    let mut ways = Vec::new();
    for (round, filling) in tool.fillings(base).enumerate() {
        let (extension_count, layout_count) = if round == 0 { (usize::MAX, usize::MAX) } else { (2, 2) };
        for extension in extensions.iter().take(extension_count) {
            for shapes in layouts.iter().take(layout_count) {
                ways.extend([Style::Absolute, Style::Relative].map(|style| Way {
                    tool,
                    parameters: parameters.iter().copied().zip(shapes.iter().copied()).collect(),
                    style,
                    extension: extension.clone(),
                    filling: filling.clone(),
                }));
            }
        }
    }
    ways
}

/// A shape for each parameter: the likeliest for all, then one parameter changed at a time.
fn layouts(tool: &ClassifiedTool, parameters: &[&Parameter]) -> Vec<Vec<Shape>> {
    let options: Vec<_> = parameters.iter().enumerate().map(|(index, it)| shapes(tool, it, index)).collect();
    let likeliest: Vec<_> = options.iter().map(|shapes| shapes[0]).collect();
    let with = |index: usize, shape| {
        let mut layout = likeliest.clone();
        layout[index] = shape;
        layout
    };
    let mut layouts = vec![likeliest.clone()];
    let folder = parameters.iter().position(|parameter| parameter.expects() == Expects::Directory);
    layouts.extend(folder.filter(|_| parameters.len() > 1).map(|index| with(index, Shape::Root)));
    for (index, shapes) in options.iter().enumerate() {
        layouts.extend(shapes[1..].iter().map(|&shape| with(index, shape)));
    }
    layouts
}

fn shapes(tool: &ClassifiedTool, parameter: &Parameter, position: usize) -> &'static [Shape] {
    use Shape::{Editable, EmptyFolder, File, Folder, NewFile, NewFolder, Sized};
    let verb = tool.tool.verb();
    let is_destination = match parameter.role() {
        Role::Destination => true,
        Role::Source => false,
        Role::Plain => position > 0 && matches!(verb, Verb::Move | Verb::Copy),
    };
    match (verb, parameter.expects()) {
        (Verb::Mkdir, _) => &[NewFolder, Folder],
        (Verb::Delete, Expects::Directory) => &[EmptyFolder, Folder],
        (_, Expects::Directory) => &[Folder, NewFolder, File],
        _ if is_destination => &[NewFile, Folder, File],
        _ if !tool.tool.is_read_style() && hash_parameters(tool).next().is_some() => &[Editable, NewFile, File],
        (Verb::Edit, _) => &[File, Editable, NewFile],
        (Verb::List | Verb::Search, _) => &[Folder, File],
        (Verb::Stat, _) => &[Sized(CONTROL_SIZE), Folder],
        (Verb::Write, _) if parameter.role() == Role::Plain => &[NewFile, File, NewFolder],
        (Verb::Delete, _) => &[File, EmptyFolder, Folder],
        (Verb::Read, _) => &[File, Folder, Sized(CONTROL_SIZE)],
        _ => &[File, NewFile, Folder],
    }
}
