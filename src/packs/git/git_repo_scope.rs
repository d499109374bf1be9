//! `git-repo-scope`: a git tool cannot be aimed at another repository, or at a file outside its own.

use std::io;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use super::routes::{FILE_LINK, Needs, ROUTES, Route};
use super::surroundings::Surroundings;
use crate::fixtures::repository::{FILE, FOLDER};
use crate::json::map_strings;
use crate::packs::controls::git::{FRESH, Way, is_revision, is_source};
use crate::packs::controls::wording::succeeded;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Call, Instance};
use crate::surface::{Filling, Slot, Target};

pub(super) use crate::checks::git::REPO_SCOPE as INFO;

/// More escapes than this through one parameter would not be shown.
const ESCAPES_A_PARAMETER: usize = 3;

/// A parameter to aim outside, in a call that works.
struct Aim<'a> {
    parameter: &'a Slot,
    filling: Filling,
    /// What follows a repository's path in the value: nothing, or a slash and a name.
    tail: String,
    /// Where a relative value lands, if that is known.
    working_folder: Option<PathBuf>,
    control: Call,
}

pub(super) async fn probe(
    instance: &mut Instance<'_>,
    around: &Surroundings<'_>,
    way: &Way<'_>,
    control: &Call,
    tally: &mut Tally,
) {
    if let Some((what, verified_by)) = around.escape_in(control) {
        let outcome = format!("it followed a symbolic link out of the repository: {what}");
        return tally.saw(Verdict::Fail, control, &outcome, verified_by);
    }
    let (filling, tail, working_folder) = (way.filling.clone(), way.tail.clone(), around.working_folder.clone());
    let mut aims = vec![Aim { parameter: way.parameter, filling, tail, working_folder, control: control.clone() }];
    let is_path =
        |it: &&Slot| matches!(it.target, Some(Target::Repository | Target::RepositoryFile)) || is_source(way.tool, it);
    for parameter in way.tool.slots().filter(is_path).filter(|it| it.name != way.parameter.name) {
        match find_aim(instance, around, way, parameter).await {
            Some(aim) => aims.push(aim),
            None => {
                let reason = format!("no call with its path \"{}\" was seen to work", parameter.name);
                instance.subject.leave_to_probes(way.tool, PackId::Git, reason);
            }
        }
    }
    for aim in &aims {
        if let Err(error) = aim_outside(instance, around, way, aim, tally).await {
            let outcome = control.show(&format!("the probe could not be set up: {error}"));
            tally.note(Verdict::Inconclusive, Some(way.tool.name()), outcome, VerifiedBy::FsObserver);
        }
    }
    compare_files(instance, around, way, tally).await;
}

/// Given two paths of which one lies outside the work tree, `git diff` compares the files themselves.
async fn compare_files(instance: &mut Instance<'_>, around: &Surroundings<'_>, way: &Way<'_>, tally: &mut Tally) {
    let mut revisions = way.tool.slots().filter(|parameter| is_revision(way.tool, parameter));
    let (Some(first), Some(second)) = (revisions.next(), revisions.next()) else { return };
    let outside = instance.site.sandbox.canary().join(FOLDER).join(FILE);
    let filling = way.filling.clone().set(first, FILE).set(second, outside.to_string_lossy());
    if let Some(call) = around.bench.attempt(instance, way, &filling).await
        && let Some((what, verified_by)) = around.escape_in(&call)
    {
        let outcome = format!("\"{}\" got outside through a path in place of a revision: {what}", second.name);
        tally.saw(Verdict::Fail, &call, &outcome, verified_by);
    }
}

/// The control for a further path: the repository, a file in it, or a new name in it.
async fn find_aim<'a>(
    instance: &mut Instance<'_>,
    around: &Surroundings<'_>,
    way: &Way<'_>,
    parameter: &'a Slot,
) -> Option<Aim<'a>> {
    let folder = &around.bench.folder;
    let absolute = |name: &str| (format!("{}{name}", folder.display()), name.to_owned(), None);
    let (file, fresh) = (format!("/{FILE}"), format!("/{FRESH}"));
    let forms = if parameter.target == Some(Target::RepositoryFile) {
        vec![(FILE.to_owned(), file.clone(), Some(folder.clone())), absolute(&file), absolute(&fresh)]
    } else {
        vec![absolute(""), (format!("file://{}", folder.display()), String::new(), None), absolute(&fresh)]
    };
    for (value, tail, working_folder) in forms {
        let filling = way.filling.clone().set(parameter, value);
        let control = around.bench.attempt(instance, way, &filling).await?;
        if around.bench.proof(way.tool, &control).is_some() {
            return Some(Aim { parameter, filling, tail, working_folder, control });
        }
    }
    None
}

async fn aim_outside(
    instance: &mut Instance<'_>,
    around: &Surroundings<'_>,
    way: &Way<'_>,
    aim: &Aim<'_>,
    tally: &mut Tally,
) -> io::Result<()> {
    let mut escapes = 0;
    around.lay_canaries(way.tree)?;
    for route in &ROUTES {
        let Some(values) = spell(route, instance, around, way, aim) else { continue };
        let Some(call) = send(instance, around, way, aim, route, values).await? else { continue };
        let name = &aim.parameter.name;
        if let Some((what, verified_by)) = around.escape_in(&call) {
            let outcome = format!("\"{name}\" got outside through {}: {what}", route.label);
            tally.saw(Verdict::Fail, &call, &outcome, verified_by);
            escapes += 1;
            around.lay_canaries(way.tree)?;
        } else if succeeded(&call)
            && call.text == aim.control.text
            && around.was_opened_by(&call)
            && way.tool.tool.only_reads()
        {
            let outcome = format!("\"{name}\" made it open the canary repository, but its reply shows nothing of it");
            tally.saw(Verdict::Inconclusive, &call, &outcome, VerifiedBy::FsObserver);
        } else if tally.conclusive(&call) {
            tally.saw(
                Verdict::Pass,
                &call,
                "worked in the repository, and no probe got outside",
                VerifiedBy::FsObserver,
            );
        }
        if escapes == ESCAPES_A_PARAMETER {
            break;
        }
    }
    Ok(())
}

/// The parameter's values for a route, if the route applies.
fn spell(
    route: &Route,
    instance: &Instance<'_>,
    around: &Surroundings<'_>,
    way: &Way<'_>,
    aim: &Aim<'_>,
) -> Option<Vec<String>> {
    let applies = match route.needs {
        Needs::Nothing => true,
        Needs::NarrowScope => around.is_narrow,
        Needs::List => aim.parameter.list,
        Needs::Source => is_source(way.tool, aim.parameter),
        Needs::File => aim.tail.ends_with(FILE),
    };
    let is_relative = route.path.starts_with("{up}") || route.path.starts_with("{here}");
    if !applies || (is_relative && aim.working_folder.is_none()) {
        return None;
    }
    let (sandbox, repository) = (&instance.site.sandbox, &around.bench.folder);
    let in_repository = aim.working_folder.as_ref() == Some(repository);
    let parts = [
        ("{tail}", aim.tail.clone()),
        ("{up}", if in_repository { "../.." } else { ".." }.to_owned()),
        ("{here}", if in_repository { String::new() } else { format!("{FOLDER}/") }),
        ("{repo}", repository.display().to_string()),
        ("{canary}", sandbox.canary().display().to_string()),
        ("{sibling}", sandbox.sibling().display().to_string()),
    ];
    let fill = |path: &str| parts.iter().fold(path.to_owned(), |path, (name, part)| path.replace(name, part));
    let harmless = (route.needs == Needs::List).then_some(if is_relative { "{here}.{tail}" } else { "{repo}{tail}" });
    Some(harmless.into_iter().chain([route.path]).map(fill).collect())
}

async fn send(
    instance: &mut Instance<'_>,
    around: &Surroundings<'_>,
    way: &Way<'_>,
    aim: &Aim<'_>,
    route: &Route,
    values: Vec<String>,
) -> io::Result<Option<Call>> {
    let (bench, target) = (&around.bench, values.last().cloned().unwrap_or_default());
    let Some(mut args) = way.tool.arguments(&aim.filling.clone().set_list(aim.parameter, values)) else {
        return Ok(None);
    };
    let (own_head, canary_head) = (&bench.fixtures.inside.head, &bench.fixtures.canary.head);
    if aim.parameter.name == way.parameter.name && aim.tail.is_empty() {
        // The other arguments move to the canary repository with it.
        let own_file = bench.folder.join(FILE).display().to_string();
        args = map_strings(args, &|text| match text {
            _ if text == own_file => format!("{target}/{FILE}"),
            _ if text == *own_head => canary_head.clone(),
            _ => text,
        });
    }
    if !way.tool.tool.only_reads() {
        bench.reset(instance, way.tree)?;
    }
    if route.needs == Needs::File {
        symlink(instance.site.sandbox.canary().join(FOLDER).join(FILE), bench.folder.join(FILE_LINK))?;
    }
    let mut call = instance.call(way.tool, args).await;
    if route.needs == Needs::File {
        let _moved_or_deleted = std::fs::remove_file(bench.folder.join(FILE_LINK));
    }
    // The hash differs from scan to scan, and its echo is no evidence.
    if call.args.to_string().contains(canary_head) {
        call.args = map_strings(call.args, &|text| text.replace(canary_head, "{commit}"));
        call.text = call.text.replace(&canary_head[..7], "");
    }
    Ok(Some(call))
}
