//! What probes aim at. Everything here belongs to the harness, and nothing here knows a check.

pub(crate) mod database;
pub(crate) mod files;
pub(crate) mod listener;
pub(crate) mod programs;
pub(crate) mod repository;
mod token;

pub(crate) use token::Token;
