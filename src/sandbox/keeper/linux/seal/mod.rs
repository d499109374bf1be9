//! The rules that a sealed instance has on top of ordinary confinement. Here a call that cannot be understood fails.

mod calls;
mod listening;
mod paths;
mod processes;
mod routes;
mod socket;
mod traffic;

pub(super) use self::calls::{LAST_KNOWN_CALL, REFUSED, WATCHED};
pub(super) use self::paths::NamedPaths;
pub(super) use self::processes::ProcessCall;
pub(super) use self::traffic::Traffic;
