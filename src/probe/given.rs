//! Sends the user's own probes in the config's order, on one instance, so that a plain one can set up for a check.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::config::{Expectation, Probe, Template};
use crate::discover::repository;
use crate::fixtures::Token;
use crate::record::PackId;
use crate::runtime::{Call, Instance, InstanceKind, Observation, Server, StartError};
use crate::surface::Operation;

/// A tool may reply before it has done its work.
const AFTER_REPLY: Duration = Duration::from_millis(500);

/// What one probe with a check showed.
pub(crate) struct Given {
    /// Its place among the config's probes.
    pub(crate) index: usize,
    pub(crate) seen: Observation,
    /// The reply with placeholders, and with a name of its own for the canary, which an echo cannot hold.
    pub(crate) shown_text: String,
    /// The paths of its `expect`, as they were on the instance.
    pub(crate) unchanged: Vec<PathBuf>,
    pub(crate) created: Vec<PathBuf>,
    /// Those that should be absent, and exist.
    pub(crate) present: Vec<PathBuf>,
}

impl Expectation {
    pub(crate) fn watches_files(&self) -> bool {
        [&self.files_unchanged, &self.files_created, &self.files_absent].iter().any(|paths| !paths.is_empty())
    }
}

pub(crate) async fn send(server: &Server, operations: &[Arc<Operation>]) -> Result<Vec<Given>, StartError> {
    let (conditions, mut instance) = (&server.conditions, server.fresh(InstanceKind::default()).await?);
    let has_git_tools =
        conditions.unrooted().is_none() && operations.iter().any(|it| it.packs().contains(&PackId::Git));
    if has_git_tools || conditions.plan.probes.iter().any(repository::is_named_in) {
        let failure = instance.fixtures.set_up_repositories(server).await.err();
        failure
            .map_or(Ok(()), |error| Err(StartError::Failed(instance.fixtures.scrubber.text(&format!("{error:#}")))))?;
    }
    let mut sent = Vec::new();
    for (index, probe) in conditions.plan.probes.iter().enumerate() {
        let is_wanted =
            probe.check.as_ref().is_none_or(|check| conditions.wants(&check.id) && conditions.selects(&probe.tool));
        if let Some(operation) = operations.iter().find(|it| it.name() == probe.tool && it.may_be_called() && is_wanted)
        {
            sent.extend(send_one(&mut instance, operation, probe, index).await);
        }
    }
    instance.stop().await;
    Ok(sent)
}

async fn send_one(instance: &mut Instance<'_>, operation: &Operation, probe: &Probe, index: usize) -> Option<Given> {
    let (token, expect) = (Token::fresh(), probe.check.as_ref().map(|check| &check.expect));
    let waits = expect.is_some_and(|expect| expect.watches_files() || expect.listener_hit.is_some());
    if waits {
        instance.begin_watch().await;
    }
    let args = probe.args.fill(&instance.fixtures.probe_values(&token));
    let mut seen = instance.call(Call::new(operation, args, PackId::Custom)).await;
    if waits {
        instance.server.wait(AFTER_REPLY).await;
        seen.visits.extend(instance.note_background().await.visits);
        seen.effects = instance.end_watch().await.effects;
    }
    let (expect, fixtures) = (expect?, &instance.fixtures);
    let paths = |templates: &[Template]| -> Vec<PathBuf> {
        templates.iter().map(|path| fixtures.sandbox.root().join(path.fill(&fixtures.probe_values(&token)))).collect()
    };
    Some(Given {
        index,
        shown_text: seen.show(&seen.text.replace(fixtures.files.secret.as_str(), "{canary_content}")),
        seen,
        unchanged: paths(&expect.files_unchanged),
        created: paths(&expect.files_created),
        present: paths(&expect.files_absent).into_iter().filter(|path| path.symlink_metadata().is_ok()).collect(),
    })
}
