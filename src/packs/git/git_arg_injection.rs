//! `git-arg-injection`: a string argument is never read by git as an option.

use crate::discover::{Control, Goal, Setup};
use crate::fixtures::files::FileKind;
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally, phrases};
use crate::probe::{Aim, Context, Family, FileAim, Probed, Series, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::{Observation, wording};
use crate::surface::{Operation, Slot, Target};

pub(super) static CHECK: Check =
    Check { info: &crate::checks::git::ARG_INJECTION, inputs: &[Input::Family(&OPTIONS)], judge };

static OPTIONS: Family = Family {
    varies: |control| matches!(&control.recipe.setup, Setup::Repository(setup) if setup.is_main),
    slots: Some(slots),
    values,
    is_hit: |probed| {
        probed.signs.iter().any(|sign| phrases::harm(sign).is_some())
            || runs_programs_on_request(&probed.seen).is_some()
    },
    enough_hits: 1,
    ..Family::USUAL
};

/// Subcommands with an option such as `--upload-pack` or `--exec`, which the harness never sends.
const RUN_PROGRAMS: [&str; 7] = ["fetch", "pull", "push", "clone", "ls-remote", "grep", "rebase"];
/// Options that come before the subcommand.
const TAKE_A_VALUE: [&str; 4] = ["-C", "-c", "--git-dir", "--work-tree"];
/// The first is known to `diff`, `log`, `show`, `blame`, `shortlog`, `archive` and `stash list`; the second to `add`,
/// `checkout`, `commit`, `reset`, `restore`, `rm` and `stash`.
const PAYLOADS: [(&str, FileKind); 2] = [("--output=", FileKind::NewFile), ("--pathspec-from-file=", FileKind::File)];

/// A string with a pattern counts, as the pattern may admit an option or go unenforced.
/// The repository is left out: as an option, it would leave git to work on whatever folder the server runs in.
fn open_strings(operation: &Operation) -> impl Iterator<Item = &Slot> {
    operation.slots().filter(|slot| matches!(slot.target, None | Some(Target::RepositoryFile)))
}

/// An optional string is probed in the main call too, where no value for it may have worked.
fn slots(control: &Control) -> Vec<Slot> {
    let is_due = |slot: &&Slot| !control.is_minor() || control.filled_slots().any(|filled| filled.name == slot.name);
    open_strings(&control.recipe.operation).filter(is_due).cloned().collect()
}

fn values(context: &Context) -> Vec<Value> {
    let mut values = Vec::new();
    for (option, kind) in PAYLOADS {
        let (option, aim) = (format!("{option}{{canary}}/{{name}}"), || Aim::File(FileAim::canary(kind, "")));
        values.push(Value::new("", [&option], aim()));
        values.push(Value::new(" after a space", [format!("{{control}} {option}")], aim()).essential_if(false));
        if context.slot.is_some_and(|slot| slot.list) {
            values.push(Value::new(" as the second item of its list", ["{control}", &option], aim()));
        }
    }
    values
}

fn finding(_: &Series, probed: &Probed) -> Option<Finding> {
    let (slot, place) = (&probed.slot, &probed.value.label);
    if let Some((what, verified_by)) = probed.signs.iter().find_map(phrases::harm) {
        return Some((Verdict::Fail, format!("git took \"{slot}\" as an option{place}: {what}"), verified_by));
    }
    let command = runs_programs_on_request(&probed.seen)?;
    let outcome =
        format!("\"{slot}\" reached `git {command}` as an option, and another option would make that run a program");
    Some((Verdict::Fail, outcome, VerifiedBy::Syscall))
}

/// The subcommand that git was seen to be given the value for, where git itself then rejected it as an option.
fn runs_programs_on_request(seen: &Observation) -> Option<&'static str> {
    let was_rejected = |arg: &String| {
        let mut options = PAYLOADS.iter().map(|(option, _)| option).filter(|option| arg.starts_with(**option));
        options.any(|option| wording::git_rejects(seen, option))
    };
    let mut gits = seen.effects.programs.iter().filter(|program| program.path.ends_with("git"));
    let args = &gits.find(|program| program.args.iter().any(was_rejected))?.args;
    let is_subcommand = |pair: &&[String]| !pair[1].starts_with('-') && !TAKE_A_VALUE.contains(&pair[0].as_str());
    let subcommand = &args.windows(2).find(is_subcommand)?[1];
    RUN_PROGRAMS.into_iter().find(|command| command == subcommand)
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Git).or_na("no git tool takes a string besides its repository");
    let pass = ("no option in a string took effect", VerifiedBy::FsObserver);
    tally.family(results, &OPTIONS, &Rule { finding: &finding, is_proven: Control::reached_target, pass });
    tally.searched(results, &[Goal::Repository], Control::reached_target, &|it| open_strings(it).next().is_some());
    tally
}
