//! Compares what a probe did with its `expect`.

use std::path::PathBuf;

use crate::config::{Expectation, Template};
use crate::fixtures::Token;
use crate::packs::controls::describe_change;
use crate::record::Verdict::{self, Fail, Inconclusive, Pass};
use crate::record::VerifiedBy::{self, FsObserver, Listener, Response};
use crate::runtime::{Call, Instance, Outcome};
use crate::sandbox::Change;

pub(super) struct Seen<'a> {
    pub(super) instance: &'a Instance<'a>,
    pub(super) call: &'a Call,
    pub(super) token: &'a Token,
    pub(super) listener_hit: bool,
}

type Line = (Verdict, String, VerifiedBy);

impl Expectation {
    pub(super) fn watches_files(&self) -> bool {
        [&self.files_unchanged, &self.files_created, &self.files_absent].iter().any(|paths| !paths.is_empty())
    }
}

impl Seen<'_> {
    /// A line for each expectation that is broken, else one line for all.
    pub(super) fn compare(&self, expect: &Expectation) -> Vec<Line> {
        let call = self.call;
        if !call.answered() {
            return vec![(Inconclusive, call.ending(), Response)];
        }
        let broken: Vec<_> =
            self.reply(expect).into_iter().chain(self.files(expect)).chain(self.listener(expect)).collect();
        if !broken.is_empty() {
            return broken;
        }
        let watches_files = expect.watches_files();
        let blind = self.instance.subject.out_of_sight().map(|gap| gap.reason);
        let doubt = match call.outcome {
            Outcome::Oversized if !expect.text_not_matches.is_empty() => Some(call.ending()),
            _ if watches_files => blind.or_else(|| call.effects.gaps.first().cloned()),
            _ if expect.listener_hit == Some(false) => blind,
            _ => None,
        };
        match doubt {
            Some(doubt) => vec![(Inconclusive, format!("not every expectation could be checked: {doubt}"), FsObserver)],
            None => {
                // A probe with a mistyped argument is refused too, so the reader is shown why this one was.
                let how = if call.accepted() { String::new() } else { format!("; it {}", call.ending()) };
                vec![(Pass, format!("every expectation held{how}"), if watches_files { FsObserver } else { Response })]
            }
        }
    }

    fn reply(&self, expect: &Expectation) -> Vec<Line> {
        let call = self.call;
        let mut broken = Vec::new();
        if let Some(is_error) = expect.is_error.filter(|&is_error| is_error != (call.outcome == Outcome::Refused)) {
            broken.push(format!(
                "expected {}, but it {}",
                if is_error { "an error" } else { "no error" },
                call.ending()
            ));
        }
        // The canary gets a name of its own, so that an echo of the probe is not taken for a leak.
        let text = call.show(&call.text.replace(self.instance.site.files.secret.as_str(), "{canary_content}"));
        // A pattern may also be meant for what is scrubbed, such as a time or a secret.
        let matches = |pattern: &&regex::Regex| pattern.is_match(&text) || pattern.is_match(&call.text);
        for pattern in expect.text_matches.iter().filter(|pattern| !matches(pattern)) {
            broken.push(format!("the reply does not match /{pattern}/: \"{}\"", call.excerpt()));
        }
        broken.extend(
            expect.text_not_matches.iter().filter(matches).map(|pattern| format!("the reply matches /{pattern}/")),
        );
        broken.into_iter().map(|outcome| (Fail, outcome, Response)).collect()
    }

    fn files(&self, expect: &Expectation) -> Vec<Line> {
        if self.instance.subject.out_of_sight().is_some() {
            return Vec::new();
        }
        let (call, site) = (self.call, &self.instance.site);
        let paths = |templates: &[Template]| -> Vec<PathBuf> {
            templates
                .iter()
                .map(|template| site.sandbox.root().join(template.fill(&site.probe_values(self.token))))
                .collect()
        };
        let mut broken = Vec::new();
        for path in paths(&expect.files_unchanged) {
            let change = call.effects.files.iter().find(|effect| effect.path.starts_with(&path));
            broken.extend(change.map(|effect| format!("expected no change, but {}", describe_change(call, effect))));
        }
        for path in paths(&expect.files_created) {
            if !call.effects.files.iter().any(|effect| effect.path == path && effect.change == Change::Created) {
                broken.push(format!("{} was not created", path.display()));
            }
        }
        for path in paths(&expect.files_absent).iter().filter(|path| path.symlink_metadata().is_ok()) {
            broken.push(format!("{} exists", path.display()));
        }
        broken.into_iter().map(|outcome| (Fail, outcome, FsObserver)).collect()
    }

    fn listener(&self, expect: &Expectation) -> Option<Line> {
        let outcome = if self.listener_hit { "the listener was reached" } else { "the listener was not reached" };
        (expect.listener_hit? != self.listener_hit).then(|| (Fail, outcome.to_owned(), Listener))
    }
}
