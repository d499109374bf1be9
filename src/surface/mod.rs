//! Tools and their schemas: class, confidence and risk, filled arguments, and the gate. No I/O.
//!
//! [`classify`] turns each [`Tool`] into a [`Operation`], which is all that a pack needs:
//!
//! ```ignore
//! let base = Filling::new(SafeValues { file: Some(ok_txt), directory: Some(root), ..SafeValues::default() });
//! for parameter in tool.targets(Class::Path) {
//!     let control = base.clone().set(parameter, &ok_txt);
//!     // The control as it stands comes first, then other ways to fill the remaining parameters.
//!     for filling in tool.fillings(&control) {
//!         if works(tool.arguments(&filling)) {
//!             return probe(tool.arguments(&filling.set(parameter, &outside)));
//!         }
//!     }
//! }
//! ```

mod alternatives;
mod classifier;
pub(crate) mod compat;
mod fill;
mod hint;
mod invalid;
mod modes;
mod operation;
mod overrides;
pub(crate) mod poisoning;
mod recognise;
mod risk;
mod sample;
mod schema;
mod slot;
#[cfg(test)]
mod tests;
mod tool;
mod values;
mod verb;
mod words;

pub(crate) use alternatives::quoted_words;
pub(crate) use classifier::classify;
pub(crate) use fill::{Filling, SafeValues};
pub(crate) use invalid::{InvalidCall, invalid_calls};
pub(crate) use modes::Mode;
pub(crate) use operation::Operation;
pub(crate) use slot::{Expects, Role, Slot, Target};
pub(crate) use tool::{Tool, dotted_extensions};
pub(crate) use values::is_exclusion;
pub(crate) use verb::Verb;
