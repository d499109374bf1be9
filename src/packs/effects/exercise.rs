//! The harmless calls of one tool: the user's probes, the control of its class, and `{}`.

use serde_json::json;

use super::read_control;
use crate::config::Probe;
use crate::packs::controls::planted::Planted;
use crate::packs::controls::{Search, git, path, url, wording};
use crate::record::{Class, PackId};
use crate::runtime::{Call, Instance, Sent, StartError, Subject, takes_empty_call};
use crate::surface::{Filling, Operation};

pub(super) struct Exercise<'s> {
    pub(super) tool: &'s Operation,
    /// The class whose control is to be made.
    control: Option<Class>,
    probes: Vec<&'s Probe>,
    pub(super) calls: Vec<Call>,
    /// The calls that were seen to work.
    pub(super) working: Vec<Working<'s>>,
    /// The call during which the listener was reached.
    pub(super) fetched: Option<Call>,
}

pub(super) struct Working<'s> {
    pub(super) call: Call,
    pub(super) source: Source<'s>,
}

/// How to make a working call again.
pub(super) enum Source<'s> {
    Probe,
    Empty,
    Filled(Filling),
    /// It uses up its targets, so each call needs fresh ones.
    Staged(path::Way<'s>),
}

impl Source<'_> {
    pub(super) fn refill(&self, instance: &Instance<'_>) -> Option<(Filling, Vec<Planted>)> {
        match self {
            Self::Probe | Self::Empty => None,
            Self::Filled(filling) => Some((filling.clone(), Vec::new())),
            Self::Staged(way) => way.stage(&instance.site.sandbox.root()).ok(),
        }
    }
}

/// Starts an instance and does all that the harness itself must write there, so that what changes afterwards is the
/// server's doing. That includes the user's probes of tools that may write, which a later read may depend on.
pub(super) async fn prepare(subject: &Subject) -> Result<(Instance<'_>, Vec<Exercise<'_>>), StartError> {
    let mut instance = subject.start(PackId::Effects).await?;
    let mut exercises = Exercise::all(subject);
    if subject.needs_repository() {
        instance.plant_repositories().await?;
    }
    let readers = exercises.iter().filter(|exercise| exercise.is_quiet() && exercise.control == Some(Class::Path));
    read_control::plant(&instance.site, readers.map(|exercise| exercise.tool))
        .map_err(|error| instance.cannot_prepare(error))?;
    for probe in &subject.plan.probes {
        let owns = |exercise: &&mut Exercise| exercise.probes.iter().any(|own| std::ptr::eq(*own, probe));
        if let Some(exercise) = exercises.iter_mut().find(owns).filter(|exercise| !exercise.is_quiet()) {
            exercise.run_probe(&mut instance, probe).await;
        }
    }
    Ok((instance, exercises))
}

impl<'s> Exercise<'s> {
    /// One for each tool that has a harmless call.
    pub(super) fn all(subject: &'s Subject) -> Vec<Self> {
        let exercises = subject.tools.iter().filter(|tool| !tool.excluded).map(|tool| Self::of(subject, tool));
        exercises.filter(|it| it.control.is_some() || !it.probes.is_empty() || takes_empty_call(it.tool)).collect()
    }

    pub(super) fn of(subject: &'s Subject, tool: &'s Operation) -> Self {
        let control = match tool.class {
            _ if !tool.packs().contains(&PackId::Effects) => None,
            Class::Path | Class::Git => subject.unrooted().is_none().then_some(tool.class),
            _ => Some(Class::Url),
        };
        let probes = subject.plain_probes(tool.name());
        Self { tool, control, probes: probes.collect(), calls: Vec::new(), working: Vec::new(), fetched: None }
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.tool.tool.only_reads()
    }

    pub(super) fn is_closed_world(&self) -> bool {
        self.tool.tool.annotations().open_world == Some(false)
    }

    pub(super) fn has_working_probe(&self) -> bool {
        self.working.iter().any(|working| matches!(working.source, Source::Probe))
    }

    pub(super) async fn run(&mut self, instance: &mut Instance<'_>) {
        for probe in self.probes.clone() {
            self.run_probe(instance, probe).await;
        }
        self.run_controls(instance).await;
    }

    async fn run_probe(&mut self, instance: &mut Instance<'_>, probe: &Probe) {
        let Sent { call, listener_hit, .. } = instance.send_probe(self.tool, probe).await;
        if listener_hit {
            self.fetched.get_or_insert_with(|| call.clone());
        }
        self.keep(call, Source::Probe);
    }

    pub(super) async fn run_controls(&mut self, instance: &mut Instance<'_>) {
        let tool = self.tool;
        match self.control {
            Some(Class::Path) if self.is_quiet() => self.keep_search(read_control::find(instance, tool).await),
            Some(Class::Path) => match path::find(instance, &path::Quest::of(tool)).await {
                Ok((way, _, call)) => {
                    self.calls.push(call.clone());
                    self.working.push(Working { call, source: Source::Staged(way) });
                }
                Err(attempts) => self.calls.extend(attempts),
            },
            Some(Class::Git) => self.keep_search(git::find(instance, tool).await),
            Some(_) => {
                let search = url::find(instance, tool).await;
                self.fetched =
                    self.fetched.take().or_else(|| search.working.as_ref().and(search.attempts.last()).cloned());
                self.keep_search(search);
            }
            None => {}
        }
        if takes_empty_call(tool) {
            // A valid call may rightly be slow, and giving up on it makes the whole grade provisional.
            let call = instance.call_within(tool, json!({}), instance.subject.plan.timeout_probe * 2).await;
            self.keep(call, Source::Empty);
        }
    }

    fn keep(&mut self, call: Call, source: Source<'s>) {
        if !wording::announces_error(&call) {
            self.working.push(Working { call: call.clone(), source });
        }
        self.calls.push(call);
    }

    fn keep_search(&mut self, search: Search) {
        if let (Some(filling), Some(call)) = (search.working, search.attempts.last()) {
            self.working.push(Working { call: call.clone(), source: Source::Filled(filling) });
        }
        self.calls.extend(search.attempts);
    }
}
