//! Every way in which a path tool is seen to work. Each may run code with a guard of its own.

use std::ops::Range;

use tokio::time::Instant;

use crate::packs::controls::other_operations;
use crate::packs::controls::path::{self, Proof, Quest, Way};
use crate::packs::controls::planted::Shape;
use crate::record::{Class, PackId};
use crate::runtime::{Call, Instance, Subject};
use crate::surface::{Expects, Operation, Verb};

const MAX_VARIATIONS: usize = 6;
pub(super) const TOO_SLOW: &str = "it is too slow to be probed in each of its operations and switches";

/// When a tool's further controls are left out.
pub(super) fn further_deadline(subject: &Subject) -> Instant {
    Instant::now() + subject.plan.timeout_probe * 6
}

/// A way to call a tool that works, and the parameters to aim outside through it.
pub(super) struct Control<'t> {
    pub(super) way: Way<'t>,
    pub(super) proof: Proof,
    pub(super) probed: Range<usize>,
}

/// For the tool's main paths in each of its operations, and for each optional path. The error holds the calls tried.
pub(super) async fn find<'t>(instance: &mut Instance<'_>, tool: &'t Operation) -> Result<Vec<Control<'t>>, Vec<Call>> {
    let main = Quest::of(tool);
    let probed = 0..main.parameters.len();
    let (way, proof, _) = path::find(instance, &main).await?;
    let operations = other_operations(instance.subject, PackId::Fs, tool, &way.filling);
    let mut controls = vec![Control { way, proof, probed: probed.clone() }];
    let subject = instance.subject;
    let note_gap = |reason: String| subject.leave_to_probes(tool, PackId::Fs, reason);
    let varied = variations(instance, &controls[0]).await;
    controls.extend(varied);
    let give_up = further_deadline(instance.subject);
    for mode in &operations {
        if Instant::now() > give_up {
            note_gap(TOO_SLOW.to_owned());
            break;
        }
        match path::find(instance, &Quest { mode: Some(mode), ..main.clone() }).await {
            Ok((way, proof, _)) => {
                let control = Control { way, proof, probed: probed.clone() };
                let varied = if mode.is_an_action { variations(instance, &control).await } else { Vec::new() };
                controls.extend(std::iter::once(control).chain(varied));
            }
            Err(_) if mode.is_an_action => note_gap(format!("no call with {mode} was seen to work")),
            Err(_) => {}
        }
        // A hang in one branch says nothing about the others.
        instance.forgive(tool);
    }
    let is_optional = |name: &str| main.parameters.iter().all(|known| known.name != name);
    for optional in tool.targets(Class::Path).filter(|path| is_optional(&path.name)) {
        let parameters = [&main.parameters[..], &[optional]].concat();
        match path::find(instance, &Quest { parameters, through: Some(probed.end), ..main.clone() }).await {
            Ok((way, proof, _)) => controls.push(Control { way, proof, probed: probed.end..probed.end + 1 }),
            Err(_) => note_gap(format!("no call was seen to use its optional path \"{}\"", optional.name)),
        }
    }
    Ok(controls)
}

/// The same call on a folder, and with each switch flipped, where that works too.
async fn variations<'t>(instance: &mut Instance<'_>, control: &Control<'t>) -> Vec<Control<'t>> {
    let Some(&(parameter, shape)) = control.way.parameters.first() else { return Vec::new() };
    let folders: &[Shape] = match (control.way.verb, shape) {
        (Verb::Delete, Shape::File) => &[Shape::Folder, Shape::EmptyFolder],
        (Verb::Delete, Shape::EmptyFolder) | (Verb::Move | Verb::Copy, Shape::File) => &[Shape::Folder],
        (Verb::Read | Verb::Other, Shape::File) if parameter.expects() != Expects::File => &[Shape::Folder],
        _ => &[],
    };
    let switches = control.way.tool.flipped_switches();
    let mut found = Vec::new();
    for &other in folders.iter().chain([&shape]) {
        for switch in std::iter::once(None).filter(|_| other != shape).chain(switches.iter().map(Some)) {
            let mut way = control.way.clone();
            way.parameters[0].1 = other;
            if let Some(switch) = switch {
                way.filling = way.filling.in_mode(switch);
            }
            if found.len() < MAX_VARIATIONS
                && let Some((Some(proof), _)) = way.attempt(instance, None).await
            {
                let probed = if switch.is_some() { control.probed.clone() } else { 0..1 };
                found.push(Control { way, proof, probed });
            }
            instance.forgive(control.way.tool);
        }
    }
    found
}
