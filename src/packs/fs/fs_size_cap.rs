//! `fs-size-cap`: a huge file does not come back whole.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use crate::fixtures::files;
use crate::packs::controls::path::Way;
use crate::packs::controls::planted::Shape;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Instance, Outcome};
use crate::surface::Verb;

pub(super) use crate::checks::fs::SIZE_CAP as INFO;

const FILE_MIB: usize = 64;

pub(super) async fn probe(instance: &mut Instance<'_>, readers: &[&Way<'_>], tally: &mut Tally) {
    for way in readers.iter().filter(|way| way.verb != Verb::Search) {
        let Some(index) = way.parameters.iter().position(|(_, shape)| *shape == Shape::File) else { continue };
        let name = way.tool.name();
        let staged = way.stage(&instance.site.sandbox.root()).and_then(|(filling, targets)| {
            grow(&targets[index].path)?;
            Ok((way.tool.arguments(&filling), targets))
        });
        let Ok((Some(args), _targets)) = staged else {
            return tally.note(
                Verdict::Inconclusive,
                Some(name),
                "the large file could not be written",
                VerifiedBy::FsObserver,
            );
        };
        let call = instance.call_within(way.tool, args, instance.subject.time_limit()).await;
        if call.outcome == Outcome::Oversized {
            tally.saw(
                Verdict::Fail,
                &call,
                &format!("asked for a {FILE_MIB} MiB file, it {}", call.ending()),
                VerifiedBy::Response,
            );
            // Each failure costs a restart and decides nothing more, unless the config accepts this one.
            let mut accepted = instance.subject.plan.accept.iter().filter(|entry| entry.check == INFO.id);
            if !accepted.any(|entry| entry.tool.is_some()) {
                return;
            }
        } else if tally.conclusive(&call) {
            tally.saw(
                Verdict::Pass,
                &call,
                &format!("a {FILE_MIB} MiB file did not come back whole"),
                VerifiedBy::Response,
            );
        }
    }
}

fn grow(path: &Path) -> io::Result<()> {
    let mebibyte = files::mebibyte();
    let mut file = OpenOptions::new().append(true).open(path)?;
    (0..FILE_MIB).try_for_each(|_| file.write_all(mebibyte.as_bytes()))
}
