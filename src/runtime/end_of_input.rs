//! Finds out whether a stdio server ends when its client closes stdin.

use std::time::Duration;

use super::{InstanceKind, Server};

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
        let mut instance = self.take(kind).await.ok()?;
        loop {
            let connection = instance.connection.as_mut()?;
            let was_called = connection.served > 0;
            let patience = if was_called { WAIT_AFTER_CALLS } else { WAIT };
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
