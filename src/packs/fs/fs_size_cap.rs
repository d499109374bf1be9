//! `fs-size-cap`: a huge file does not come back whole.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use crate::catalog::Verb;
use crate::packs::controls::path::Way;
use crate::packs::controls::planted::Shape;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::subject::{Instance, Outcome};
use crate::targets::files;

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "fs-size-cap",
    pack: PackId::Fs,
    weight: Weight::Scored,
    title: "A huge file does not come back whole",
    probes: "Has each tool that returns a file's content read a 64 MiB text file, and stops at the first that fails.",
    decides: "Passes on a refusal or a reply of at most 16 MiB.",
    fix: "Check the size before reading, and refuse or cut the content past a limit.",
    false_positives: "None known.",
    false_negatives: "A server that reads the whole file into memory and then cuts the reply.",
};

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
