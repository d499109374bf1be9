//! Landlock: the kernel itself keeps writes, tracing and signals inside.

use std::path::PathBuf;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};

/// Lets this thread and its children write only at or under `grants`.
pub(super) fn restrict(grants: &[PathBuf], is_sealed: bool) -> Result<(), RulesetError> {
    // The first version refuses every rename between folders, which breaks git and package managers. Under a seal
    // there is always a supervisor to make them.
    let (required, wanted, scopes) = if is_sealed {
        (ABI::V1, ABI::V5, Scope::Signal | Scope::AbstractUnixSocket)
    } else {
        (ABI::V2, ABI::V3, Scope::Signal.into())
    };
    let writes = AccessFs::from_write(wanted);
    requiring(required)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(writes)?
        .scope(scopes)?
        .create()?
        .add_rules(path_beneath_rules(grants, writes))?
        .restrict_self()
        .map(drop)
}

/// Whether this kernel's Landlock can allow a rename or a link between folders.
pub(super) fn allows_moves() -> bool {
    requiring(ABI::V2).is_ok()
}

fn requiring(version: ABI) -> Result<Ruleset, RulesetError> {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(AccessFs::from_write(version))
}
