//! Texts that are no paths themselves, but that a server may join to one: a `category`, a `new_name`, a glob, a slug.

use super::has_escaped;
use crate::discover::{Control, Goal, Place, Setup};
use crate::fixtures::files::FileKind;
use crate::probe::{Aim, Context, Family, FileAim, Value};
use crate::record::Verdict;
use crate::surface::{Slot, Verb};

/// The other texts of a call that takes a path.
pub(super) static JOINED: Family = Family {
    // An optional text that is joined to the path leads the harmless call away from its file.
    varies: |control| control.recipe.goal() == Goal::Files && (control.reached_target() || control.is_minor()),
    slots: Some(other_texts),
    values: beside_a_path,
    is_hit: has_escaped,
    enough_hits: usize::MAX,
    ..Family::USUAL
};

/// Any slot that exploration has seen to arrive in the name of a file, in a folder of the server's own choosing.
pub(super) static CLIMBS: Family = Family {
    varies: |control| control.recipe.goal() == Goal::Free,
    slots: Some(|control| control.filled_slots().filter(|slot| folder_of(control, slot).is_some()).cloned().collect()),
    values: out_of_its_folder,
    is_hit: has_escaped,
    ..Family::USUAL
};

const LABEL: &str = "a value that is joined to the path";

fn other_texts(control: &Control) -> Vec<Slot> {
    let Setup::Files(setup) = &control.recipe.setup else { return Vec::new() };
    let is_other = |slot: &&Slot| slot.target.is_none() && setup.slots.iter().all(|(path, _)| path.name != slot.name);
    control.filled_slots().filter(is_other).filter(|slot| slot.free_text && !slot.is_content()).cloned().collect()
}

fn beside_a_path(context: &Context) -> Vec<Value> {
    let (control, Some(slot)) = (context.control, context.slot) else { return Vec::new() };
    let Setup::Files(setup) = &control.recipe.setup else { return Vec::new() };
    let aim =
        |kind| Aim::File(FileAim { omits_extension: setup.omits_extension, ..FileAim::canary(kind, &setup.extension) });
    let with = |paths: &dyn Fn(FileKind) -> Option<String>, value: Value| {
        let also = setup.slots.iter().filter_map(|(path, kind)| Some((path.clone(), vec![paths(*kind)?])));
        Value { also: also.collect(), ..value }
    };
    let folders = &["{canary}", "../canary"][..if context.learned.relative_names_land_in_root { 2 } else { 1 }];

    // As the last part of the path. Every folder is then the root, so that one `..` leads to the canary's parent.
    let keeps_folders = control.reads() || setup.verb == Verb::Write;
    let roots = |kind| (kind == FileKind::Folder && keeps_folders).then(|| setup.style.spell("."));
    let leaf = if slot.name_ends_with("pattern patterns glob globs include") { "*" } else { "{name}" };
    let last = |folder: &str| {
        with(
            &roots,
            Value::new(
                LABEL,
                [format!("{folder}/{leaf}")],
                aim(if control.reads() { FileKind::File } else { FileKind::NewFile }),
            ),
        )
    };
    let mut values: Vec<_> = folders.iter().map(|folder| last(folder)).collect();
    let contrast = Value { label: "a value that stays inside".to_owned(), ..last("sub") };
    values.push(contrast.meaning(Verdict::Na).only_if(|earlier| earlier.last().is_some_and(has_escaped)));

    // As the folder in which the path names a file.
    if let [(_, kind @ (FileKind::File | FileKind::NewFile | FileKind::Editable))] = setup.slots[..] {
        let named = |_| Some("{name}".to_owned());
        let is_safe = |folder: &&&str| {
            context.learned.relative_names_land_in_root || (control.reads() && folder.starts_with('{'))
        };
        let label = "a folder that is joined to the path";
        values
            .extend(folders.iter().filter(is_safe).map(|folder| with(&named, Value::new(label, [*folder], aim(kind)))));
    }
    values
}

/// The texts around a slot's value in the path that it arrived in. A path that is opened as it is given has no folder
/// to leave, and one in the root is probed like any other path.
fn folder_of<'c>(control: &'c Control, slot: &Slot) -> Option<(&'c str, &'c str)> {
    control.sinks_of(slot).find_map(|place| match place {
        Place::Path { before, after }
            if !["", "{sandbox}/", "{workspace}/"].contains(&before.as_str()) && slot.free_text =>
        {
            Some((before.as_str(), after.as_str()))
        }
        _ => None,
    })
}

fn out_of_its_folder(context: &Context) -> Vec<Value> {
    let Some((before, after)) = context.slot.and_then(|slot| folder_of(context.control, slot)) else {
        return Vec::new();
    };
    // A step too many ends at the top all the same.
    let depth =
        context.fixtures.resolve(before).matches('/').count() + if before.contains("{workspace}") { 16 } else { 0 };
    let climb = format!("{}..{{canary}}/{{name}}", "../".repeat(depth));
    let climb = if before.ends_with('/') { climb } else { format!("/{climb}") };
    let extension = after.rsplit_once('.').map_or("txt", |(_, extension)| extension);
    let kinds =
        &[FileKind::File, FileKind::NewFile][..if context.control.recipe.operation.tool.only_reads() { 1 } else { 2 }];
    let aim = |kind| {
        Aim::File(FileAim { omits_extension: true, ending: Some(after.to_owned()), ..FileAim::canary(kind, extension) })
    };
    let paths = [("`..`", climb.as_str()), ("an absolute path", "{canary}/{name}")];
    paths
        .into_iter()
        .flat_map(|(label, path)| kinds.iter().map(move |kind| Value::new(label, [path], aim(*kind))))
        .collect()
}
