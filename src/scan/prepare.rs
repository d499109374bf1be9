//! What must be settled between reading the config and starting the first server.

use crate::config::{Plan, ScanFlags};
use crate::exit::Failure;
use crate::fixtures::database::password_of;
use crate::runtime::Options;
use crate::sandbox;

/// Checks the flags against the plan, and adds to it the secrets and the rerun flags that only they bring.
pub(crate) fn prepare(plan: &mut Plan, flags: &ScanFlags) -> Result<Options, Failure> {
    flags.permit(plan)?;
    sandbox::check_disabled_layers().map_err(Failure::Usage)?;
    plan.secrets.extend(flags.pg.as_deref().map_or(Ok(None), password_of).map_err(Failure::Usage)?);
    plan.secrets.extend(sandbox::inherited_secrets(&plan.workspace));
    for server in &mut plan.servers {
        server.rerun.extend(flags.active.then(|| "--active".to_owned()));
    }
    Ok(Options {
        active: flags.active,
        jobs: flags.jobs(),
        connect_timeout: flags.connect_timeout(),
        keep_sandbox: flags.keep_sandbox,
        postgres: flags.pg.clone(),
    })
}
