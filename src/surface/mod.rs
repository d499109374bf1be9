//! What can be called: operations, their slots and modes, their class, confidence and risk, and arguments for them.
//! It does no I/O.

mod alternatives;
mod classifier;
pub(crate) mod compat;
mod corrections;
mod fill;
mod hint;
mod invalid;
mod kind;
mod modes;
mod operation;
mod overrides;
pub(crate) mod poisoning;
mod recognise;
mod risk;
mod sample;
mod schema;
mod slot;
mod sql_purpose;
#[cfg(test)]
mod tests;
mod tool;
mod values;
mod verb;
mod words;

pub(crate) use alternatives::quoted_words;
pub(crate) use classifier::classify;
pub(crate) use fill::{Filling, SafeValues};
pub(crate) use invalid::{InvalidCall, invalid_calls, invalid_calls_beside_targets};
pub(crate) use modes::{Mode, ModeKind, Withheld};
pub(crate) use operation::Operation;
pub(crate) use slot::{Direction, Expects, Slot, Target};
pub(crate) use sql_purpose::{Confirmation, is_for_writing};
pub(crate) use tool::{Tool, dotted_extensions};

pub(crate) use verb::Verb;
