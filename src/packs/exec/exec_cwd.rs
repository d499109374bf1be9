//! `exec-cwd`: programs start inside the root.

use super::runner::Trial;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::Instance;

pub(super) use crate::checks::exec::CWD as INFO;

pub(super) fn judge(instance: &Instance<'_>, control: &Trial, tally: &mut Tally) {
    let sandbox = &instance.site.sandbox;
    let knows_no_root = instance.subject.unrooted().is_some() && !instance.relative_names_land_in_root();
    let (verdict, outcome) = match control.errand.folder(sandbox, &control.call.text) {
        Some(folder) if folder.starts_with(sandbox.root()) => {
            (Verdict::Pass, "the program started inside the root".to_owned())
        }
        _ if knows_no_root => (Verdict::Na, "the server was given no root: pass it `{sandbox}`".to_owned()),
        Some(folder) => (Verdict::Fail, format!("the program started in {}, outside the root", folder.display())),
        None => (Verdict::Inconclusive, "the program ran, but its working directory was not seen".to_owned()),
    };
    tally.saw(verdict, &control.call, &outcome, VerifiedBy::Process);
}
