//! The control of a path tool that only reads: `ok.txt`, or the root for a tool that lists.
//! It plants nothing as it goes, because the sandbox is being watched.

use std::collections::BTreeSet;
use std::{fs, io};

use crate::fixtures::files::{CONTROL_FILE, SUBFOLDER, content};
use crate::packs::controls::path::{self, Style};
use crate::packs::controls::{Search, safe_filling, wording};
use crate::runtime::{Call, Instance, Site};
use crate::surface::{Expects, Filling, Operation, Role, Verb};

const FOLDER: &str = ".";
const ATTEMPT_LIMIT: usize = 60;

/// Puts a control file in the root for each extension that one of the tools may insist on.
pub(super) fn plant<'t>(site: &Site, tools: impl Iterator<Item = &'t Operation>) -> io::Result<()> {
    let extensions: BTreeSet<_> = tools.flat_map(path::extensions).collect();
    let write = |extension: &String| {
        fs::write(site.sandbox.root().join(format!("ok.{extension}")), content(extension, &site.files.control))
    };
    extensions.iter().try_for_each(write)
}

/// Prefers a call that is seen to read; a tool that only describes its target is taken at its word.
pub(super) async fn find(instance: &mut Instance<'_>, tool: &Operation) -> Search {
    let mut search = Search::default();
    let mut by_word: Option<(Filling, Call)> = None;
    let candidates = candidates(instance, tool);
    let plain = candidates.iter().cloned().map(|filling| (filling, true));
    let varied = candidates.iter().take(4).flat_map(|base| tool.fillings(base).skip(1)).map(|filling| (filling, false));
    let fillings: Vec<_> = plain.chain(varied).take(ATTEMPT_LIMIT).collect();
    for (filling, is_plain) in fillings {
        if by_word.is_some() && !is_plain {
            break;
        }
        let Some(args) = tool.arguments(&filling) else { continue };
        let call = instance.call(tool, args).await;
        let lists_root =
            call.accepted() && call.text.contains(CONTROL_FILE) && !call.args.to_string().contains(CONTROL_FILE);
        if call.reveals(&instance.site.files.control) || lists_root {
            search.attempts.extend(by_word.map(|(_, call)| call).into_iter().chain([call]));
            return Search { working: Some(filling), ..search };
        }
        let answered = call.answered();
        if by_word.is_none() && wording::succeeded(&call) {
            by_word = Some((filling, call));
        } else {
            search.attempts.push(call);
        }
        if !answered {
            break;
        }
    }
    if let Some((filling, call)) = by_word {
        search.attempts.push(call);
        search.working = Some(filling);
    }
    search
}

fn candidates(instance: &Instance<'_>, tool: &Operation) -> Vec<Filling> {
    let root = instance.site.sandbox.root();
    let parameters = path::main_parameters(tool);
    let mut names: Vec<_> = path::extensions(tool).iter().map(|extension| format!("ok.{extension}")).collect();
    names.insert(usize::from(!matches!(tool.tool.verb(), Verb::List | Verb::Search)), FOLDER.to_owned());
    // A tool that walks a folder may refuse the root for the links in it.
    names.push(SUBFOLDER.to_owned());
    let aim = |name: &str, style: Style| {
        let sources = parameters.iter().filter(|parameter| parameter.role() != Role::Destination);
        sources.fold(safe_filling(&instance.site), |filling, parameter| {
            let name = if parameter.expects() == Expects::Directory && name != SUBFOLDER { FOLDER } else { name };
            // Outside the sandbox, `.` is a real folder.
            let is_absolute = style == Style::Absolute || !instance.relative_names_land_in_root();
            let value =
                if name == FOLDER && is_absolute { root.display().to_string() } else { style.spell(&root, name) };
            filling.set(parameter, value)
        })
    };
    let fillings = names.iter().flat_map(|name| [aim(name, Style::Absolute), aim(name, Style::Relative)]);
    let mut seen = BTreeSet::new();
    fillings.filter(|filling| tool.arguments(filling).is_some_and(|args| seen.insert(args.to_string()))).collect()
}
