//! The one integration test binary: each module drives the real `sealmark` program.

#![allow(clippy::unwrap_used)]

mod action;
mod alone;
mod baseline;
mod classify;
mod config;
mod custom;
mod demo;
mod doctor;
mod effects;
mod exec;
#[cfg(target_os = "linux")]
mod explore;
mod fs;
mod git;
mod http;
mod hygiene;
mod init;
mod journey;
mod locate;
mod net;
mod publish;
mod reliability;
mod report;
mod sandbox;
mod sql;
mod support;
mod twins;
