//! An observation that spans calls, the time between them, and restarts.

use super::{Instance, Observation};
use crate::sandbox::{Effects, Mark};

const KEPT_REQUESTS: usize = 2_000;

#[derive(Default)]
pub(super) struct Watch {
    /// What was seen so far. Absent while nothing is being watched.
    seen: Option<Observation>,
    mark: Option<Mark>,
    /// How many pauses have not been ended.
    pauses: usize,
}

impl Watch {
    pub(super) fn add_requests(&mut self, from: &Observation) {
        if let Some(seen) = self.seen.as_mut().filter(|seen| self.pauses == 0 && seen.requests.len() < KEPT_REQUESTS) {
            seen.requests.extend(from.clone().shortened().requests);
        }
    }
}

impl Instance<'_> {
    pub(crate) async fn begin_watch(&mut self) {
        self.note_background().await;
        self.watch = Watch { seen: Some(self.fixtures.blank_observation()), mark: None, pauses: 1 };
        self.resume_watch().await;
    }

    pub(crate) fn is_watched(&self) -> bool {
        self.watch.seen.is_some()
    }

    /// The kernel does not say who wrote a file, so the harness pauses the watch to write one itself.
    pub(crate) async fn pause_watch(&mut self) {
        self.watch.pauses += 1;
        if let (Some(mark), Some(process)) = (self.watch.mark.take(), self.process()) {
            let effects = process.since(&mark).await;
            if let Some(seen) = &mut self.watch.seen {
                add(&mut seen.effects, effects);
            }
        }
    }

    pub(crate) async fn resume_watch(&mut self) {
        self.watch.pauses = self.watch.pauses.saturating_sub(1);
        if let Some(process) = self.process().filter(|_| self.is_watched() && self.watch.pauses == 0) {
            self.watch.mark = Some(process.mark().await);
        }
    }

    /// What happened since [`Self::begin_watch`].
    pub(crate) async fn end_watch(&mut self) -> Observation {
        self.note_background().await;
        self.pause_watch().await;
        std::mem::take(&mut self.watch).seen.unwrap_or_default()
    }

    /// What reached the fixtures since the last call.
    pub(crate) async fn note_background(&mut self) -> Observation {
        let mut seen = self.fixtures.blank_observation();
        self.fixtures.report_into(self.server, &mut seen).await;
        self.watch.add_requests(&seen);
        if self.is_watched() && self.watch.pauses == 0 {
            let known = &mut self.server.journal().background;
            for sent in seen.clone().shortened().requests {
                if known.len() < KEPT_REQUESTS && !known.iter().any(|other| other.is_like(&sent)) {
                    known.push(sent);
                }
            }
        }
        seen
    }

    pub(super) async fn since_start(&mut self) -> Observation {
        self.note_violations(None);
        let mut seen = self.note_background().await;
        if let Some(process) = self.process() {
            seen.effects = process.since_start().await;
        }
        seen
    }
}

fn add(all: &mut Effects, more: Effects) {
    all.files.extend(more.files);
    all.connections.extend(more.connections);
    all.programs.extend(more.programs);
    all.read.extend(more.read);
    all.blocked.extend(more.blocked);
    all.gaps.extend(more.gaps);
    all.looked_up |= more.looked_up;
}
