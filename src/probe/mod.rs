//! Sends probes and gathers what they show, as typed data. It gives no verdict.
//!
//! Most probes are a recipe with one slot replaced: a [`Family`] is a table of such values, and [`walk`] sends it through
//! every slot of a control. The other files send what is not of that form.

mod aim;
pub(crate) mod attribution;
pub(crate) mod endpoint;
mod family;
pub(crate) mod given;
pub(crate) mod invalid;
pub(crate) mod trace;
mod vetting;
mod walk;

pub(crate) use aim::{Aim, DatabaseAim, FileAim, Folder, LinkPlace, PageAim, Placement, Serves};
pub(crate) use family::{Context, Family, Probed, Schedule, Series, Skipped, Value};
pub(crate) use vetting::vet_probes;
pub(crate) use walk::{Hits, Walker};
