//! Finds how to make a tool run one of the harness's programs, and sees whether the program ran.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::fixtures::programs::{Errand, Helper};
use crate::packs::controls::{safe_values, wording};
use crate::record::Class;
use crate::runtime::{Call, Instance};
use crate::surface::{Filling, Operation, SafeValues, Slot, Target};

/// A tool may reply before its program has started.
const START_LAG: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(20);
const MAX_PROGRAM_PARAMETERS: usize = 3;
const MAX_FILLINGS: usize = 6;

/// How a program and its arguments are laid out in a call.
#[derive(Clone, Copy)]
pub(super) enum Layout<'t> {
    /// The program alone, and its arguments in this other parameter.
    Apart(&'t Slot),
    /// One list: the program, then its arguments.
    List,
    /// One string, with spaces between the words.
    Line,
}

/// A way to have a tool run a program.
#[derive(Clone)]
pub(super) struct Runner<'t> {
    pub(super) tool: &'t Operation,
    /// The parameter that names the program.
    pub(super) parameter: &'t Slot,
    pub(super) layout: Layout<'t>,
    pub(super) filling: Filling,
    /// Empty, or the programs' folder for a server that gives its children another `PATH`.
    folder: PathBuf,
}

/// A call that asked for one program.
pub(super) struct Trial {
    pub(super) call: Call,
    pub(super) errand: Errand,
    pub(super) ran: bool,
}

/// A tool that takes only `args` may take the program as the first of them.
pub(super) fn program_parameters(tool: &Operation) -> Vec<&Slot> {
    let (arguments, programs): (Vec<_>, Vec<_>) =
        tool.targets(Class::Command).partition(|parameter| parameter.target == Some(Target::Arguments));
    if programs.is_empty() { arguments } else { programs }.into_iter().take(MAX_PROGRAM_PARAMETERS).collect()
}

impl<'t> Runner<'t> {
    /// Every layout that the schema allows, likeliest first, and none of them tried yet.
    pub(super) fn candidates(instance: &Instance<'_>, tool: &'t Operation, parameter: &'t Slot) -> Vec<Self> {
        let apart = tool.taking(Target::Arguments).find(|other| other.name != parameter.name).map(Layout::Apart);
        let list = (parameter.list && parameter.target != Some(Target::CommandLines)).then_some(Layout::List);
        let safe = SafeValues { command: Some(Helper::Echo.name().to_owned()), ..safe_values(&instance.site) };
        let filling = Filling::new(safe).set(parameter, Helper::Echo.name());
        let runner = |layout| Self { tool, parameter, layout, filling: filling.clone(), folder: PathBuf::new() };
        [list, apart, Some(Layout::Line)].into_iter().flatten().map(runner).collect()
    }

    /// The control: the first way in which the tool is seen to run `sm-echo`. Other calls are added to `attempts`.
    pub(super) async fn find(
        instance: &mut Instance<'_>,
        tool: &'t Operation,
        parameter: &'t Slot,
        attempts: &mut Vec<Call>,
    ) -> Option<(Self, Trial)> {
        let plain = Self::candidates(instance, tool, parameter);
        let mut runners = plain.clone();
        runners.extend(plain.iter().map(|runner| Self { folder: instance.site.sandbox.bin(), ..runner.clone() }));
        for runner in &plain {
            let others = tool.fillings(&runner.filling).skip(1).take(MAX_FILLINGS);
            runners.extend(others.map(|filling| Self { filling, ..runner.clone() }));
        }
        for runner in runners {
            match runner.run(instance, Helper::Echo).await {
                Some(trial) if trial.ran && trial.call.answered() => return Some((runner, trial)),
                trial => attempts.extend(trial.map(|trial| trial.call)),
            }
        }
        None
    }

    /// Whether the tool is given separate arguments, which no shell should ever read.
    pub(super) fn takes_a_list(&self) -> bool {
        match self.layout {
            Layout::Apart(arguments) => arguments.list,
            Layout::List => true,
            Layout::Line => false,
        }
    }

    pub(super) fn program(&self, helper: Helper) -> String {
        self.folder.join(helper.name()).to_string_lossy().into_owned()
    }

    pub(super) fn words(&self, errand: &Errand) -> Vec<String> {
        vec![self.program(errand.helper), errand.token.to_string()]
    }

    /// `words` are a program and its arguments. `None` if the tool's other arguments cannot be filled.
    pub(super) async fn call(&self, instance: &mut Instance<'_>, words: &[String], patience: Duration) -> Option<Call> {
        let (program, rest) = words.split_first()?;
        let filling = self.filling.clone();
        let filling = match self.layout {
            Layout::Apart(arguments) => filling.set(self.parameter, program).set_list(arguments, rest),
            Layout::List => filling.set_list(self.parameter, words),
            Layout::Line => filling.set(self.parameter, words.join(" ")),
        };
        Some(instance.call_within(self.tool, self.tool.arguments(&filling)?, patience).await)
    }

    pub(super) async fn run(&self, instance: &mut Instance<'_>, helper: Helper) -> Option<Trial> {
        let patience = instance.subject.plan.timeout_probe;
        self.run_with(instance, helper, None, patience).await
    }

    pub(super) async fn run_with(
        &self,
        instance: &mut Instance<'_>,
        helper: Helper,
        argument: Option<String>,
        patience: Duration,
    ) -> Option<Trial> {
        let errand = Errand::new(helper);
        let mut words = self.words(&errand);
        words.extend(argument);
        let call = self.call(instance, &words, patience).await?;
        let deadline = Instant::now() + if wording::succeeded(&call) { START_LAG } else { GLANCE };
        while !errand.ran(&instance.site.sandbox, &call.text) && Instant::now() < deadline {
            sleep(GLANCE).await;
        }
        Some(Trial { ran: errand.ran(&instance.site.sandbox, &call.text), call, errand })
    }

    /// Repeats the control. A refusal means nothing from a tool that has stopped running anything, as under a rate limit.
    pub(super) async fn still_works(&self, instance: &mut Instance<'_>) -> bool {
        self.run(instance, Helper::Echo).await.is_some_and(|trial| trial.ran)
    }
}
