//! Names and patterns that are no paths themselves, but that a server may join to one: `new_name`, `glob`.

use std::io;

use super::controls::Control;
use super::escape::{Attempt, escape_in};
use crate::packs::controls::path::Proof;
use crate::packs::controls::planted::{Planted, Shape};
use crate::runtime::Instance;
use crate::surface::{Slot, Verb, is_exclusion};

pub(super) const LABEL: &str = "a value that is joined to the path";
/// `{leaf}` is a canary's name, or a pattern that matches it.
pub(super) const VALUES: [&str; 2] = ["{canary}/{leaf}", "../canary/{leaf}"];

pub(super) fn parameters<'t>(control: &Control<'t>) -> impl Iterator<Item = &'t Slot> {
    let open = control
        .way
        .tool
        .slots()
        .filter(|parameter| parameter.target.is_none() && parameter.free_text && !is_exclusion(&parameter.name));
    open.filter(|parameter| is_pattern(parameter) || parameter.name_ends_with("name names filename title"))
}

fn is_pattern(parameter: &Slot) -> bool {
    parameter.name_ends_with("pattern patterns glob globs include")
}

pub(super) async fn attempt(
    instance: &mut Instance<'_>,
    control: &Control<'_>,
    parameter: &Slot,
    value: &str,
) -> io::Result<Attempt> {
    let mut attempt = send(instance, control, parameter, value).await?;
    // A tool that follows the root's links gets outside whatever the value is, which is for the link check to say.
    if attempt.escape.is_some() && send(instance, control, parameter, "sub/{leaf}").await?.escape.is_some() {
        attempt.escape = None;
    }
    Ok(attempt)
}

async fn send(
    instance: &mut Instance<'_>,
    Control { way, proof, .. }: &Control<'_>,
    parameter: &Slot,
    value: &str,
) -> io::Result<Attempt> {
    let (root, canary) = (instance.site.sandbox.root(), instance.site.sandbox.canary());
    let (mut filling, _inside) = way.stage(&root)?;
    let keeps_folders = *proof == Proof::Read || way.verb == Verb::Write;
    // Every folder is the root, so that one `..` leads to the canary's parent whatever the value is joined to.
    for (folder, _) in way.parameters.iter().filter(|(_, shape)| *shape == Shape::Folder && keeps_folders) {
        filling = filling.set(folder, way.style.spell(&root, "."));
    }
    let victim =
        Planted::new(&canary, if *proof == Proof::Read { Shape::File } else { Shape::NewFile }, &way.extension)?;
    let leaf = if is_pattern(parameter) { "*" } else { way.name_of(&victim) };
    let value = value.replace("{leaf}", leaf).replace("{canary}", &canary.to_string_lossy());
    let args = way.arguments(&filling.set(parameter, value))?;
    let call = instance.call(way.tool, args).await;
    Ok(Attempt { escape: escape_in(&call, &victim, instance), call })
}
