//! Instances of a server, and the one function that makes a call and returns an observation.
//! It judges nothing and knows no check.

mod conditions;
mod connection;
mod credentials;
mod end_of_input;
mod fixtures;
mod harness;
mod instance;
mod journal;
mod lists;
mod observation;
mod permission;
mod scrub;
mod server;
mod watch;
pub(crate) mod wording;

pub(crate) use conditions::{Conditions, Gap};
pub(crate) use fixtures::Fixtures;
pub(crate) use harness::{Harness, Options};
pub(crate) use instance::{Call, Instance};
pub(crate) use journal::Journal;
pub(crate) use lists::Lists;
pub(crate) use observation::{Observation, Obstacle, Outcome, Sent, StandIns};
pub(crate) use scrub::Scrubber;
pub(crate) use server::{InstanceKind, Server, StartError};
