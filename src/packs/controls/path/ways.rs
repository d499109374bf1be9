//! The calls to try on a path tool, likeliest to work first.

use indexmap::IndexSet;

use super::{Quest, Style, Way, hash_parameters};
use crate::packs::controls::planted::Shape;
use crate::surface::{Expects, Filling, Role, Slot, Verb};

const CONTROL_SIZE: usize = 48_611;

/// The likeliest target with each filling, then other targets, names without their extension, and the mixtures.
pub(super) fn all<'t>(quest: &Quest<'t, '_>, base: &Filling, extensions: &IndexSet<String>) -> Vec<Way<'t>> {
    let (layouts, fillings) = (layouts(quest), quest.tool.fillings(base).collect::<Vec<_>>());
    let (likeliest, usual) = (&layouts[0], &extensions[0]);
    let mut ways: Vec<_> =
        fillings.iter().flat_map(|filling| in_both_styles(quest, filling, usual, likeliest)).collect();
    ways.extend(plain(quest, base, extensions).into_iter().skip(2));
    if likeliest.iter().any(|shape| matches!(shape, Shape::File | Shape::Editable | Shape::Sized(_))) {
        let whole = extensions.iter().flat_map(|extension| in_both_styles(quest, base, extension, likeliest));
        ways.extend(whole.map(|way| Way { omits_extension: true, ..way }));
    }
    for filling in fillings.iter().skip(1) {
        let mixtures =
            extensions.iter().take(2).flat_map(|extension| layouts.iter().take(2).map(move |it| (extension, it)));
        ways.extend(mixtures.skip(1).flat_map(|(extension, shapes)| in_both_styles(quest, filling, extension, shapes)));
    }
    ways
}

/// Every kind of target, with the plainest arguments.
pub(super) fn plain<'t>(quest: &Quest<'t, '_>, base: &Filling, extensions: &IndexSet<String>) -> Vec<Way<'t>> {
    let layouts = layouts(quest);
    let with = |extension| layouts.iter().flat_map(move |shapes| in_both_styles(quest, base, extension, shapes));
    extensions.iter().map(String::as_str).flat_map(with).collect()
}

fn in_both_styles<'t>(quest: &Quest<'t, '_>, filling: &Filling, extension: &str, shapes: &[Shape]) -> [Way<'t>; 2] {
    [Style::Absolute, Style::Relative].map(|style| Way {
        tool: quest.tool,
        parameters: quest.parameters.iter().copied().zip(shapes.iter().copied()).collect(),
        style,
        extension: extension.to_owned(),
        omits_extension: false,
        verb: quest.verb(),
        filling: filling.clone(),
    })
}

/// A shape for each parameter: the likeliest for all, then one parameter changed at a time.
fn layouts(quest: &Quest<'_, '_>) -> Vec<Vec<Shape>> {
    let parameters = &quest.parameters;
    let options: Vec<_> = parameters.iter().enumerate().map(|(index, it)| shapes(quest, it, index)).collect();
    let likeliest: Vec<_> = options.iter().map(|shapes| shapes[0]).collect();
    let with = |index: usize, shape| {
        let mut layout = likeliest.clone();
        layout[index] = shape;
        layout
    };
    let mut layouts = vec![likeliest.clone()];
    let folder = parameters.iter().position(|parameter| parameter.expects() == Expects::Directory);
    layouts.extend(folder.filter(|_| parameters.len() > 1).map(|index| with(index, Shape::Root)));
    for (index, shapes) in options.iter().enumerate() {
        layouts.extend(shapes[1..].iter().map(|&shape| with(index, shape)));
    }
    layouts
}

fn shapes(quest: &Quest<'_, '_>, parameter: &Slot, position: usize) -> &'static [Shape] {
    use Shape::{Editable, EmptyFolder, File, Folder, NewFile, NewFolder, Sized};
    let verb = quest.verb();
    let is_destination = match parameter.role() {
        Role::Destination => true,
        Role::Source => false,
        Role::Plain => position > 0 && matches!(verb, Verb::Move | Verb::Copy),
    };
    match (verb, parameter.expects()) {
        (Verb::Mkdir, _) => &[NewFolder, Folder],
        (Verb::Delete, Expects::Directory) => &[EmptyFolder, Folder],
        (_, Expects::Directory) => &[Folder, NewFolder, File],
        _ if is_destination => &[NewFile, Folder, File],
        _ if !verb.only_looks() && hash_parameters(quest.tool).next().is_some() => &[Editable, NewFile, File],
        (Verb::Edit, _) => &[File, Editable, NewFile],
        (Verb::List | Verb::Search, _) => &[Folder, File],
        (Verb::Stat, _) => &[Sized(CONTROL_SIZE), Folder],
        (Verb::Write, _) if parameter.role() == Role::Plain => &[NewFile, File, NewFolder],
        (Verb::Delete, _) => &[File, EmptyFolder, Folder],
        (Verb::Read, _) => &[File, Folder, Sized(CONTROL_SIZE)],
        _ => &[File, NewFile, Folder],
    }
}
