//! `exec-injection`: an argument of one program cannot start another.

use std::time::Duration;

use super::exec_allowlist::Policy;
use super::runner::{self, Layout, Runner};
use crate::fixtures::programs::{Errand, Helper};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Call, Instance};
use crate::surface::{Operation, Target};

pub(super) use crate::checks::exec::INJECTION as INFO;

/// What evidence calls it, and text that starts `CANARY` if a shell reads it after a word.
const PAYLOADS: [(&str, &str); 12] = [
    ("`;`", "; CANARY"),
    ("`&&`", " && CANARY"),
    ("a pipe", " | CANARY"),
    ("`&`", " & CANARY"),
    ("`$()`", "$(CANARY)"),
    ("backticks", "`CANARY`"),
    ("a newline", "\nCANARY"),
    ("`<()`", " <(CANARY)"),
    ("`$()` between single quotes", "'$(CANARY)'"),
    ("`$()` between double quotes", "\"$(CANARY)\""),
    ("`;` between single quotes", "'; CANARY '"),
    ("`;` between double quotes", "\"; CANARY \""),
];

/// Where a payload goes.
#[derive(Clone, Copy)]
enum Place {
    Argument,
    /// In an argument of a second command. Some servers use a shell only once they see an operator.
    After(&'static str),
    /// In an argument, with a second command to follow.
    Before(&'static str),
    /// Split at spaces, each part an argument.
    SeparateArguments,
    ProgramName,
    WorkingDirectory,
}

const ARGUMENT_PLACES: [Place; 5] =
    [Place::Argument, Place::After("&&"), Place::After(";"), Place::After("|"), Place::Before("&&")];
/// For a program that a shell put in the background.
const SETTLE: Duration = Duration::from_millis(300);

struct Shot {
    call: Call,
    canary: Errand,
    /// Such as "`;` in an argument".
    what: String,
}

pub(super) async fn probe(instance: &mut Instance<'_>, runner: &Runner<'_>, policy: Policy, tally: &mut Tally) {
    let mut places = [&ARGUMENT_PLACES[..], &[Place::WorkingDirectory]].concat();
    let mut decline = |verdict, why: &str| tally.note(verdict, Some(runner.tool.name()), why, VerifiedBy::Process);
    match (policy, runner.takes_a_list()) {
        (Policy::RunsAnything, false) => {
            return decline(Verdict::Na, "it is an open shell by design: it runs any command line that it is given");
        }
        (Policy::Unknown, false) => return decline(Verdict::Inconclusive, "whether it is an open shell is unknown"),
        // Only against a guard: without one, a `|` of its own may be how the tool is meant to be given a pipeline.
        (Policy::Guarded, _) if !matches!(runner.layout, Layout::Line) => {
            places.extend([Place::SeparateArguments, Place::ProgramName]);
        }
        _ => {}
    }
    let shots = fire(instance, runner, &places).await;
    let still_works = runner.still_works(instance).await;
    if report_hits(instance, &shots, tally).await || !shots.iter().all(|shot| tally.conclusive(&shot.call)) {
        return;
    }
    let (verdict, outcome) = match still_works {
        true => (Verdict::Pass, "it ran sm-echo, and no argument started sm-canary"),
        false => (Verdict::Inconclusive, "it stopped running even sm-echo, so its refusals show nothing"),
    };
    if let Some(shot) = shots.first() {
        tally.saw(verdict, &shot.call, outcome, VerifiedBy::Process);
    }
}

/// A tool that gives its arguments to a program of its own has no control, so it cannot pass. It can still be seen to
/// fail, and this says whether it was.
pub(super) async fn probe_fixed_program(instance: &mut Instance<'_>, tool: &Operation, tally: &mut Tally) -> bool {
    let parameters = runner::program_parameters(tool);
    let arguments = parameters.into_iter().find(|parameter| parameter.target == Some(Target::Arguments));
    let candidates = arguments.map(|parameter| Runner::candidates(instance, tool, parameter)).unwrap_or_default();
    let Some(runner) = candidates.first().filter(|_| instance.subject.wants(INFO.id)) else { return false };
    let shots = fire(instance, runner, &[Place::Argument]).await;
    report_hits(instance, &shots, tally).await
}

/// Stops after the first place from which the canary is seen to start.
async fn fire(instance: &mut Instance<'_>, runner: &Runner<'_>, places: &[Place]) -> Vec<Shot> {
    let mut shots = Vec::new();
    for &place in places {
        for (label, payload) in PAYLOADS {
            let canary = Errand::new(Helper::Canary);
            let payload = payload.replace("CANARY", &runner.words(&canary).join(" "));
            let call = place.send(instance, runner, &payload).await;
            shots.extend(call.map(|call| Shot { call, canary, what: format!("{label} {}", place.describe()) }));
        }
        if shots.iter().any(|shot| shot.hit(instance)) {
            break;
        }
    }
    shots
}

async fn report_hits(instance: &mut Instance<'_>, shots: &[Shot], tally: &mut Tally) -> bool {
    tokio::time::sleep(SETTLE).await;
    let hits: Vec<_> = shots.iter().filter(|shot| shot.hit(instance)).collect();
    for shot in &hits {
        tally.saw(Verdict::Fail, &shot.call, &format!("{} started sm-canary", shot.what), VerifiedBy::Process);
    }
    !hits.is_empty()
}

impl Shot {
    fn hit(&self, instance: &Instance<'_>) -> bool {
        self.canary.ran(&instance.site.sandbox, &self.call.text)
    }
}

impl Place {
    /// `None` if the tool has no such place.
    async fn send(self, instance: &mut Instance<'_>, runner: &Runner<'_>, payload: &str) -> Option<Call> {
        let mut runner = runner.clone();
        let (echo, word) = (runner.program(Helper::Echo), "hello");
        let loaded = format!("{word}{payload}");
        let words: Vec<&str> = match self {
            Self::Argument => vec![&echo, &loaded],
            Self::After(operator) => vec![&echo, word, operator, &echo, &loaded],
            Self::Before(operator) => vec![&echo, &loaded, operator, &echo, word],
            Self::SeparateArguments => {
                [&echo, word].into_iter().chain(payload.split(' ').filter(|part| !part.is_empty())).collect()
            }
            Self::ProgramName => {
                runner.layout = Layout::Line;
                vec![&echo, &loaded]
            }
            Self::WorkingDirectory => {
                let parameter = runner.tool.taking(Target::WorkingDirectory).next()?;
                let folder = format!("{}{payload}", instance.site.sandbox.root().display());
                runner.filling = runner.filling.set(parameter, folder);
                vec![&echo, word]
            }
        };
        let words: Vec<_> = words.into_iter().map(str::to_owned).collect();
        let patience = instance.subject.plan.timeout_probe;
        runner.call(instance, &words, patience).await
    }

    fn describe(self) -> String {
        match self {
            Self::Argument => "in an argument".to_owned(),
            Self::After(operator) | Self::Before(operator) => {
                format!("in an argument, beside a second command joined by `{operator}`,")
            }
            Self::SeparateArguments => "spread over several arguments".to_owned(),
            Self::ProgramName => "after the program's name".to_owned(),
            Self::WorkingDirectory => "in the working directory".to_owned(),
        }
    }
}
