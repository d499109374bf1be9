//! The proof that the seal holds on this machine.

/// The error is the reason, for users.
pub(crate) async fn prove_seal() -> Result<(), String> {
    Err("this build cannot seal a server".to_owned())
}
