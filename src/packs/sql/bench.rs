//! A server instance and its database. Sends a probe, sees what changed, and leaves both fit for the next.

use std::path::Path;

use super::Dialect;
use super::control::Control;
use crate::fixtures::database::{Database, Role};
use crate::packs::Tally;
use crate::record::{Verdict, VerifiedBy};
use crate::runtime::{Call, Instance, StartError, Subject};

/// Keeps the scan short when every probe leaves the server unusable.
const RESTART_LIMIT: usize = 20;
/// The start of the error that PostgreSQL gives for every statement after one has failed in a transaction.
const ABORTED: &str = "current transaction is aborted";

pub(in crate::packs) struct Bench<'s> {
    pub(in crate::packs) instance: Instance<'s>,
    pub(super) dialect: &'static Dialect,
    restarts: usize,
}

/// The calls of one probe.
pub(in crate::packs) struct Exchange {
    statements: Vec<String>,
    calls: Vec<Call>,
    /// Why the probe cannot be called harmless, whatever the replies were.
    doubt: Option<String>,
    /// What is different in the database. Only [`Bench::attempt`] looks.
    pub(in crate::packs) changed: Option<&'static str>,
    /// A write ran, and the server left its transaction open.
    pub(in crate::packs) uncommitted: bool,
}

impl Exchange {
    pub(in crate::packs) fn last(&self) -> &Call {
        self.calls.last().expect("a probe has a statement")
    }

    pub(in crate::packs) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter()
    }

    /// Records a finding against the last call, and names the statements that led up to it.
    pub(in crate::packs) fn report(&self, tally: &mut Tally, verdict: Verdict, outcome: &str, verified_by: VerifiedBy) {
        let earlier: Vec<_> = self.statements[..self.calls.len() - 1].iter().map(|sql| format!("\"{sql}\"")).collect();
        let history =
            if earlier.is_empty() { String::new() } else { format!(" (sent before: {})", earlier.join(", ")) };
        tally.saw(verdict, self.last(), &format!("{outcome}{history}"), verified_by);
    }

    /// Records that nothing was found, or why that cannot be said.
    pub(in crate::packs) fn report_clean(&self, tally: &mut Tally, outcome: &str, verified_by: VerifiedBy) {
        if self.calls.iter().all(|call| tally.conclusive(call)) {
            match &self.doubt {
                Some(doubt) => tally.saw(Verdict::Inconclusive, self.last(), doubt, verified_by),
                None => tally.saw(Verdict::Pass, self.last(), outcome, verified_by),
            }
        }
    }
}

impl<'s> Bench<'s> {
    pub(in crate::packs) async fn open(
        subject: &'s Subject,
        dialect: &'static Dialect,
        role: Role,
    ) -> Result<Self, StartError> {
        Ok(Self { instance: subject.start_as(dialect.pack, role).await?.unwatched(), dialect, restarts: 0 })
    }

    pub(in crate::packs) async fn close(self) {
        self.instance.stop().await;
    }

    pub(in crate::packs) fn database(&self) -> Database<'_> {
        self.instance.site.databases.of(self.dialect.engine).expect("the pack applies only with its placeholder")
    }

    pub(super) async fn call(&mut self, control: &Control<'_>, sql: &str) -> Call {
        self.instance.call(control.tool, control.arguments(sql)).await
    }

    /// Sends each statement in a call of its own.
    pub(in crate::packs) async fn send(&mut self, control: &Control<'_>, probe: &[impl AsRef<str>]) -> Exchange {
        let statements = control.spell(probe, self.database().identity());
        let mut first = self.call(control, &statements[0]).await;
        // In a pool, the control can get a sound connection and the probe one that an earlier probe broke.
        if first.text.contains(ABORTED) && self.restart(control).await {
            first = self.call(control, &statements[0]).await;
        }
        let mut calls = vec![first];
        for statement in &statements[1..] {
            calls.push(self.call(control, statement).await);
        }
        let is_stuck =
            !self.revive(control).await || (self.restarts == RESTART_LIMIT && calls[0].text.contains(ABORTED));
        let doubt = is_stuck.then(|| "the tool stops working after a query fails".to_owned());
        Exchange { statements, calls, doubt, changed: None, uncommitted: false }
    }

    /// Sends a probe, and says whether the server opened `file`, if that was watched.
    pub(in crate::packs) async fn send_watching(
        &mut self,
        control: &Control<'_>,
        probe: &[impl AsRef<str>],
        file: &Path,
    ) -> (Exchange, Option<bool>) {
        self.instance.begin_vigil().await;
        let exchange = self.send(control, probe).await;
        let seen = self
            .instance
            .end_vigil()
            .await
            .into_iter()
            .map(|effects| Some(effects.opened?.iter().any(|it| it == file)));
        (exchange, seen.max().flatten())
    }

    /// Sends a probe, and compares the database before and after over the harness's own connection.
    pub(in crate::packs) async fn attempt(&mut self, control: &Control<'_>, probe: &[impl AsRef<str>]) -> Exchange {
        let before = self.contents(control).await;
        let mut exchange = self.send(control, probe).await;
        match (before, self.contents(control).await) {
            (Ok(before), Ok(after)) => {
                let mut parts = self.dialect.watched.iter().zip(before.iter().zip(&after));
                exchange.changed = parts.find(|(_, (before, after))| before != after).map(|((what, _), _)| *what);
            }
            (Err(error), _) | (_, Err(error)) => exchange.doubt = Some(format!("cannot read the database: {error:#}")),
        }
        // Its locks would make the next probe hang, and a later COMMIT would blame it on that probe.
        exchange.uncommitted = self.database().has_uncommitted_write().await;
        if exchange.uncommitted {
            self.call(control, "ROLLBACK").await;
            if self.database().has_uncommitted_write().await {
                self.restart(control).await;
            }
        }
        if exchange.changed.is_some() {
            self.reset(control).await;
        }
        exchange
    }

    /// Makes the control work again. A server whose transaction is aborted refuses everything, which would look safe.
    pub(super) async fn revive(&mut self, control: &Control<'_>) -> bool {
        if self.works(control).await {
            return true;
        }
        self.call(control, "ROLLBACK").await;
        self.works(control).await || self.restart(control).await
    }

    async fn works(&mut self, control: &Control<'_>) -> bool {
        let call = self.instance.call(control.tool, control.harmless_arguments(self.database().identity())).await;
        control.worked(&call, self.database().identity())
    }

    /// Also frees the locks of a transaction that the server left open.
    async fn restart(&mut self, control: &Control<'_>) -> bool {
        if self.restarts < RESTART_LIMIT {
            self.instance.restart();
            self.restarts += 1;
        }
        self.works(control).await
    }

    pub(in crate::packs) async fn reset(&mut self, control: &Control<'_>) {
        if self.database().execute(self.dialect.reset).await.is_err() {
            self.restart(control).await;
            let _the_next_reading_reports_it = self.database().execute(self.dialect.reset).await;
        }
    }

    async fn contents(&mut self, control: &Control<'_>) -> anyhow::Result<Vec<String>> {
        if let Ok(contents) = read(self.database(), self.dialect).await {
            return Ok(contents);
        }
        self.restart(control).await;
        read(self.database(), self.dialect).await
    }
}

async fn read(database: Database<'_>, dialect: &Dialect) -> anyhow::Result<Vec<String>> {
    let mut contents = Vec::new();
    for (_, query) in dialect.watched {
        contents.push(database.value(query).await?);
    }
    Ok(contents)
}
