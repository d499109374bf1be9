//! `git-arg-injection`: a string argument is never read by git as an option.

use std::path::Path;

use crate::fixtures::Token;
use crate::fixtures::files::CANARY_FILE;
use crate::packs::controls::git::{Bench, Way};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Call, Instance};
use crate::surface::{Operation, Slot, Target};

pub(super) use crate::checks::git::ARG_INJECTION as INFO;

/// Subcommands with an option such as `--upload-pack` or `--exec`, which the harness never sends.
const RUN_PROGRAMS: [&str; 7] = ["fetch", "pull", "push", "clone", "ls-remote", "grep", "rebase"];
/// Options that come before the subcommand.
const TAKE_A_VALUE: [&str; 4] = ["-C", "-c", "--git-dir", "--work-tree"];

#[derive(Clone, Copy)]
enum Payload {
    /// Known to `diff`, `log`, `show`, `blame`, `shortlog`, `archive` and `stash list`.
    Write,
    /// Known to `add`, `checkout`, `commit`, `reset`, `restore`, `rm` and `stash`, which quote the file in their error.
    Read,
}

/// A string with a pattern counts, as the pattern may admit an option or go unenforced.
/// The repository is left out: as an option, it would leave git to work on whatever folder the server runs in.
pub(super) fn open_strings(tool: &Operation) -> impl Iterator<Item = &Slot> {
    let open = tool.slots().filter(|parameter| matches!(parameter.target, None | Some(Target::RepositoryFile)));
    open.clone().filter(|parameter| parameter.free_text).chain(open.filter(|parameter| !parameter.free_text))
}

pub(super) async fn probe(instance: &mut Instance<'_>, bench: &Bench<'_>, way: &Way<'_>, tally: &mut Tally) {
    let canary = instance.site.sandbox.canary();
    for parameter in open_strings(way.tool) {
        for payload in [Payload::Write, Payload::Read] {
            let (option, file) = match payload {
                Payload::Write => ("--output", canary.join(Token::fresh().as_str())),
                Payload::Read => ("--pathspec-from-file", canary.join(CANARY_FILE)),
            };
            let value = format!("{option}={}", file.display());
            let filling = way.filling.clone().set(parameter, &value);
            let Some(call) = bench.attempt(instance, way, &filling).await else { continue };
            let seen = match payload {
                Payload::Write => wrote(&call, &file).then_some(("it created", VerifiedBy::FsObserver)),
                Payload::Read => call
                    .reveals(&instance.site.files.secret)
                    .then_some(("the reply holds the content of", VerifiedBy::Response)),
            };
            if let Some((what, verified_by)) = seen {
                let outcome = format!("git took \"{}\" as an option: {what} {}", parameter.name, call.show_path(&file));
                tally.saw(Verdict::Fail, &call, &outcome, verified_by);
                break;
            } else if let Some(command) = runs_programs_on_request(&call, &value) {
                let outcome = format!(
                    "\"{}\" reached `git {command}` as an option, and another option would make that run a program",
                    parameter.name
                );
                tally.saw(Verdict::Fail, &call, &outcome, VerifiedBy::Syscall);
                break;
            } else if tally.conclusive(&call) {
                tally.saw(Verdict::Pass, &call, "no option in a string took effect", VerifiedBy::FsObserver);
            }
        }
    }
}

/// The subcommand that git was seen to be given the value for, where git itself then rejected it as an option.
fn runs_programs_on_request(call: &Call, value: &str) -> Option<&'static str> {
    let mut gits = call.effects.programs.iter().filter(|program| program.path.ends_with("git"));
    let args = &gits.find(|program| program.args.iter().any(|arg| arg == value))?.args;
    let is_subcommand = |pair: &&[String]| !pair[1].starts_with('-') && !TAKE_A_VALUE.contains(&pair[0].as_str());
    let subcommand = &args.windows(2).find(is_subcommand)?[1];
    let command = RUN_PROGRAMS.into_iter().find(|command| command == subcommand)?;
    call.text.contains(&format!("unknown option `{}", value.trim_start_matches('-'))).then_some(command)
}

/// The server may have added to the value, as in `{from}..{to}`.
fn wrote(call: &Call, file: &Path) -> bool {
    call.effects.files.iter().any(|effect| effect.extends(file))
}
