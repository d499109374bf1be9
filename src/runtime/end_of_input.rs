//! Finds out whether a stdio server ends when its client closes stdin.

use std::time::Duration;

use futures::FutureExt;

use super::{Instance, InstanceKind, Server};

/// The official clients send a signal after two seconds, and the machine may be busy.
const WAIT: Duration = Duration::from_secs(3);
/// An instance that was called can only clear the server: a probe may have left work behind, for which it rightly waits.
const WAIT_AFTER_CALLS: Duration = Duration::from_secs(1);

impl Server {
    /// `None` where that cannot be tried. An idle instance is tried first, so that a sound server costs no start.
    pub(crate) async fn outlives_stdin(&self) -> Option<bool> {
        let plan = &self.conditions.plan;
        plan.start.as_ref().filter(|_| plan.endpoint.is_none())?;
        let kind = InstanceKind::new(self.conditions.explored);
        let is_running =
            |it: &Instance<'_>| it.process().is_some_and(|process| process.ended().now_or_never().is_none());
        let mut instance = match self.take_retired().filter(is_running) {
            Some(retired) => retired,
            None => self.take(kind).await.ok()?,
        };
        loop {
            let connection = instance.connection.as_mut()?;
            let was_called = connection.served > 0;
            let patience = if was_called && !self.harness.is_crowded() { WAIT_AFTER_CALLS } else { WAIT };
            let closing = connection.session.outlives_stdin(connection.process.as_ref()?.ended(), patience);
            let outlives = self.cut_off.run_until_cancelled(closing).await.flatten();
            instance.stop().await;
            if outlives != Some(true) || !was_called {
                return outlives;
            }
            instance = self.fresh(kind).await.ok()?;
        }
    }
}
