//! The one search for calls that work. It gives recipes, which can be replayed on any instance, and the sinks that
//! they show. It knows no check.
//!
//! Each kind of target has a file that says which calls to try, how to stage one, and what proves that it worked.

pub(crate) mod files;
mod free;
mod ids;
pub(crate) mod page;
pub(crate) mod program;
mod reception;
mod recipe;
pub(crate) mod repository;
mod search;
mod sign;
mod sink;
pub(crate) mod statement;
mod tasks;

pub(crate) use reception::Reception;
pub(crate) use recipe::{Control, Proof, Recipe, Replacement, Setup, Staged};
pub(crate) use search::{Goal, Learned, LeftOut, Search};
pub(crate) use sign::{Disclosure, Output, Sign, signs_of};
pub(crate) use sink::{Place, Sink};
pub(crate) use tasks::{Discovery, Task, first_filling};
