//! Calls through which a tool runs one of the harness's programs.

use std::time::Duration;

use tokio::time::Instant;

use super::{Control, Proof, Recipe, Replacement, Search};
use crate::fixtures::programs::{Helper, Invocation};
use crate::record::Class;
use crate::runtime::{Instance, Observation, wording};
use crate::sandbox::Sandbox;
use crate::surface::{Slot, Target};

/// A tool may reply before its program has started.
const START_LAG: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(20);
const MAX_SLOTS: usize = 3;
const MAX_FILLINGS: usize = 6;

/// How a program and its arguments are laid out in a call.
#[derive(Clone)]
pub(crate) enum Layout {
    /// The program alone, and its arguments in this other slot.
    Apart(Slot),
    /// One list: the program, then its arguments.
    List,
    /// One string, with spaces between the words.
    Line,
}

#[derive(Clone)]
pub(crate) struct Setup {
    /// The slot that names the program.
    pub(crate) slot: Slot,
    pub(crate) layout: Layout,
    /// Programs are named by their whole paths, for a server that gives its children another `PATH`.
    pub(crate) by_path: bool,
}

impl Setup {
    /// Whether the tool is given separate arguments, which no shell should ever read.
    pub(crate) fn takes_a_list(&self) -> bool {
        match &self.layout {
            Layout::Apart(arguments) => arguments.list,
            Layout::List => true,
            Layout::Line => false,
        }
    }

    pub(crate) fn program(&self, sandbox: &Sandbox, helper: Helper) -> String {
        if self.by_path { sandbox.bin().join(helper.name()).display().to_string() } else { helper.name().to_owned() }
    }

    pub(crate) fn words(&self, sandbox: &Sandbox, invocation: &Invocation) -> Vec<String> {
        vec![self.program(sandbox, invocation.helper), invocation.token.to_string()]
    }

    /// `words` are a program and its arguments.
    pub(crate) fn changes(&self, words: &[String]) -> Vec<Replacement> {
        let slot = self.slot.clone();
        match (&self.layout, words) {
            (Layout::Apart(arguments), [program, rest @ ..]) => {
                vec![(slot, vec![program.clone()]), (arguments.clone(), rest.to_vec())]
            }
            (Layout::List, _) => vec![(slot, words.to_vec())],
            _ => vec![(slot, vec![words.join(" ")])],
        }
    }
}

/// Whether the program started, with a wait for it if the tool has said that all is well.
pub(crate) async fn has_run(instance: &Instance<'_>, invocation: &Invocation, seen: &Observation) -> bool {
    let deadline = Instant::now() + if wording::succeeded(seen) { START_LAG } else { GLANCE };
    while !invocation.ran(&instance.fixtures.sandbox, &seen.text) && Instant::now() < deadline {
        tokio::time::sleep(GLANCE).await;
    }
    invocation.ran(&instance.fixtures.sandbox, &seen.text)
}

pub(super) async fn proof(
    instance: &Instance<'_>,
    invocation: Option<&Invocation>,
    seen: &Observation,
) -> Option<Proof> {
    (has_run(instance, invocation?, seen).await && seen.answered()).then_some(Proof::Worked)
}

/// For each slot that names a program, in each mode.
pub(super) async fn search(search: &mut Search, instance: &mut Instance<'_>, start: Recipe) {
    // A tool that takes only `args` may take the program as the first of them.
    let (arguments, programs): (Vec<_>, Vec<_>) =
        start.operation.targets(Class::Command).partition(|slot| slot.target == Some(Target::Arguments));
    let mut closest = None;
    for slot in if programs.is_empty() { arguments } else { programs }.into_iter().take(MAX_SLOTS) {
        match search.find(instance, &mut candidates(&start, slot).into_iter()).await {
            Some(control) if control.proof.is_some() => {
                let recipe = control.recipe.clone();
                search.keep(Some(control));
                search.add_modes(instance, &recipe, &|_| None).await;
            }
            attempt => closest = closest.or(attempt),
        }
    }
    search.keep(closest.filter(|_: &Control| search.controls.is_empty()));
}

/// Every layout that the schema allows, likeliest first.
fn candidates(start: &Recipe, slot: &Slot) -> Vec<Recipe> {
    let operation = &start.operation;
    let apart = operation.taking(Target::Arguments).find(|other| other.name != slot.name).cloned().map(Layout::Apart);
    let list = (slot.list && slot.target != Some(Target::CommandLines)).then_some(Layout::List);
    let layouts: Vec<_> = [list, apart, Some(Layout::Line)].into_iter().flatten().collect();
    let start = start.filled(start.filling.clone().set(slot, Helper::Echo.name()));
    let in_each_layout = |by_path| {
        let setups = layouts.iter().map(move |layout| Setup { slot: slot.clone(), layout: layout.clone(), by_path });
        setups.map(|setup| start.with(super::Setup::Program(setup)))
    };
    let mut all: Vec<_> = in_each_layout(false).chain(in_each_layout(true)).collect();
    for recipe in in_each_layout(false) {
        all.extend(
            operation.fillings(&recipe.filling).skip(1).take(MAX_FILLINGS).map(|filling| recipe.filled(filling)),
        );
    }
    all
}
