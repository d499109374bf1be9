//! Where a server runs: its folders, environment and process tree, confined and watched.
//! It knows nothing about checks.
//!
//! Each server is the child of a keeper, which is this binary started again. The keeper confines, observes and kills;
//! a [`Process`] is the scanner's handle on it.

mod effects;
mod folders;
// Much of what the keeper can record comes only from the Linux layers.
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
mod keeper;
mod keeper_handle;
mod launch;
mod layers;
mod process;
mod proof;
mod protocol;
mod tail;

pub(crate) use effects::*;
pub(crate) use folders::Sandbox;
pub(crate) use keeper::run_if_keeper;
pub(crate) use launch::*;
pub(crate) use layers::check_disabled_layers;
pub(crate) use process::*;
pub(crate) use proof::prove_seal;
