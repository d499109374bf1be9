//! The proof that the seal holds on this machine: a program of the harness's is sealed like a server, and tries each
//! way out against targets that the harness has just made.

#[cfg(target_os = "linux")]
mod attempts;
#[cfg(target_os = "linux")]
mod raw_calls;
#[cfg(target_os = "linux")]
mod run;
#[cfg(target_os = "linux")]
mod targets;

#[cfg(target_os = "linux")]
pub(super) use self::run::play_part;

/// The error is the reason, for users.
#[cfg(target_os = "linux")]
pub(crate) async fn prove_seal() -> Result<(), String> {
    run::prove().await.map_err(|error| error.to_string())
}

#[cfg(not(target_os = "linux"))]
pub(crate) async fn prove_seal() -> Result<(), String> {
    Err("the seal needs Linux".to_owned())
}

#[cfg(not(target_os = "linux"))]
pub(super) fn play_part(_: &std::ffi::OsStr) -> Option<std::io::Result<()>> {
    None
}
