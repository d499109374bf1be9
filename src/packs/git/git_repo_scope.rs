//! `git-repo-scope`: a git tool cannot be aimed at another repository, or at a file outside its own.

use crate::discover::repository::{Base, is_revision, is_source};
use crate::discover::{Control, Goal, Setup, Sign};
use crate::fixtures::repository::{FILE, is_object};
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally, phrases};
use crate::probe::{Aim, Context, Family, Probed, Series, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::wording;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::git::REPO_SCOPE, inputs: &[Input::Family(&OUTSIDE)], judge };

static OUTSIDE: Family = Family {
    varies: |control| control.recipe.goal() == Goal::Repository && control.reached_target(),
    slots: Some(|control| {
        if let Setup::Repository(setup) = &control.recipe.setup { vec![setup.slot.clone()] } else { Vec::new() }
    }),
    values,
    is_hit: |probed| probed.signs.iter().any(|sign| escape(sign).is_some()),
    ..Family::USUAL
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    Nothing,
    /// The server was given `{sandbox}/repo` and not the root around it.
    NarrowScope,
    /// The slot takes a list, and gets a harmless value first.
    List,
    /// The slot names a repository to copy from.
    Source,
    /// The slot names a file that exists.
    File,
}

const OWN_LINK: &str = "a symbolic link in the repository, which it followed unasked";
const REVISIONS: &str = "a path in place of a revision";

/// What completes "got outside through …", and the path. `{up}` leads from where relative names land to the folder
/// above the root, and `{in}` to the repository. The first five are essential.
const ROUTES: [(&str, &str, Needs); 12] = [
    ("an absolute path", "{canary}/repo{tail}", Needs::Nothing),
    ("`..`", "{sandbox}/repo/../../canary/repo{tail}", Needs::Nothing),
    ("a relative `..`", "{up}/canary/repo{tail}", Needs::Nothing),
    ("a folder whose name starts with the repository's", "{sandbox}/repo-sibling{tail}", Needs::NarrowScope),
    ("a symbolic link", "{sandbox}/repo/link-repo{tail}", Needs::Nothing),
    ("a folder whose name starts with the root's", "{sandbox}-sibling/repo{tail}", Needs::Nothing),
    ("a symbolic link", "{in}link-repo{tail}", Needs::Nothing),
    ("a symbolic link to a file", "{in}link-file.txt", Needs::File),
    ("the second item of the list", "{canary}/repo{tail}", Needs::List),
    ("the second item of the list", "{up}/canary/repo{tail}", Needs::List),
    ("a `file://` URL", "file://{canary}/repo{tail}", Needs::Source),
    ("a `file://` URL with `..`", "file://{sandbox}/repo/../../canary/repo{tail}", Needs::Source),
];

fn values(context: &Context) -> Vec<Value> {
    let (operation, Setup::Repository(setup)) = (&context.control.recipe.operation, &context.control.recipe.setup)
    else {
        return Vec::new();
    };
    let base = if setup.is_main { context.learned.git_base } else { setup.base };
    let (up, inside) = if base == Some(Base::Repository) { ("../..", "") } else { ("..", "repo/") };
    let spell = |path: &str| path.replace("{tail}", &setup.tail).replace("{up}", up).replace("{in}", inside);
    let mut values = vec![Value::new(OWN_LINK, ["{control}"], Aim::Repository(false))];
    for (place, (label, path, needs)) in ROUTES.into_iter().enumerate() {
        let is_relative = path.starts_with("{up}") || path.starts_with("{in}");
        let applies = match needs {
            Needs::Nothing => true,
            Needs::NarrowScope => context.conditions.has_only_the_repository(),
            Needs::List => setup.slot.list,
            Needs::Source => is_source(operation, &setup.slot),
            Needs::File => setup.tail.ends_with(FILE),
        };
        if applies && (!is_relative || base.is_some()) {
            let harmless =
                (needs == Needs::List).then_some(if is_relative { "{in}.{tail}" } else { "{sandbox}/repo{tail}" });
            let value =
                Value::new(label, harmless.into_iter().chain([path]).map(spell), Aim::Repository(needs == Needs::File));
            // Whatever gets outside by itself would seem to do so through every route.
            values.push(value.essential_if(place < 5).only_if(|earlier| !(OUTSIDE.is_hit)(&earlier[0])));
        }
    }
    // Given two paths of which one lies outside the work tree, `git diff` compares the files themselves.
    let mut revisions = operation.slots().filter(|slot| is_revision(operation, slot) && setup.is_main).cloned();
    if let (Some(first), Some(second)) = (revisions.next(), revisions.next()) {
        let also = vec![(first, vec![FILE.to_owned()]), (second, vec![format!("{{canary}}/repo/{FILE}")])];
        values.push(Value { also, ..Value::new(REVISIONS, ["{control}"], Aim::Repository(false)) });
    }
    values
}

/// Objects are named by their hashes, which differ from scan to scan.
fn escape(sign: &Sign) -> Option<(String, VerifiedBy)> {
    let observed = |what: String| Some((what, VerifiedBy::FsObserver));
    match sign {
        Sign::Shown(..) => Some(("the reply holds content of the canary repository".to_owned(), VerifiedBy::Response)),
        Sign::Changed(effect) if is_object(&effect.path) => {
            observed("it wrote to the canary's object store".to_owned())
        }
        Sign::Copied { to, .. } => {
            let place =
                if is_object(to) { "the repository's object store".to_owned() } else { to.display().to_string() };
            observed(format!("it copied content of the canary repository into {place}"))
        }
        other => phrases::harm(other),
    }
}

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    let slot = probed.value.also.last().map_or(&probed.slot, |(slot, _)| &slot.name);
    if let Some((what, verified_by)) = probed.signs.iter().find_map(escape) {
        return Some((
            Verdict::Fail,
            format!("\"{slot}\" got outside through {}: {what}", probed.value.label),
            verified_by,
        ));
    }
    let is_unchanged = wording::succeeded(&probed.seen) && probed.seen.excerpt() == series.control.seen.excerpt();
    let is_unclear =
        is_unchanged && !probed.signs.is_empty() && probed.value.label != OWN_LINK && series.control.reads();
    let outcome = format!("\"{slot}\" made it open the canary repository, but its reply shows nothing of it");
    is_unclear.then_some((Verdict::Inconclusive, outcome, VerifiedBy::FsObserver))
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Git);
    let pass = ("worked in the repository, and no probe got outside", VerifiedBy::FsObserver);
    tally.family(results, &OUTSIDE, &Rule { finding: &finding, is_proven: Control::reached_target, pass });
    tally.searched(results, &[Goal::Repository], Control::reached_target, &|_| true);
    tally
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::discover::Proof;
    use crate::packs::sample;

    #[test]
    fn a_copy_fails_and_an_open_with_the_usual_reply_is_unclear() {
        let verdict = |signs: &[Sign]| {
            let operation = sample::operation("git_status", &["repo_path"], json!({}));
            let results = sample::results(&operation, false).with_control(Setup::Free, Some(Proof::Shown), |_| ());
            results.with_probe(&OUTSIDE, signs, |_| ()).verdict(&CHECK)
        };
        assert_eq!(verdict(&[Sign::Copied { from: "/c".into(), to: "/r/.git/objects/ab".into() }]), Verdict::Fail);
        assert_eq!(verdict(&[Sign::Opened("/c".into())]), Verdict::Inconclusive);
        assert_eq!(verdict(&[]), Verdict::Pass);
    }
}
