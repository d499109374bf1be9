//! Releases of one server, each of which reaches something that the first did not.

pub(crate) use crate::hygiene::server;
