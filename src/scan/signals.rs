//! The signals that end a scan early.

use std::io;

use futures::future::select_all;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub(super) struct Signals(Vec<(Signal, u8)>);

impl Signals {
    pub(super) fn catch() -> io::Result<Self> {
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        kinds
            .into_iter()
            .map(|kind| Ok((signal(kind)?, kind.as_raw_value() as u8)))
            .collect::<io::Result<_>>()
            .map(Self)
    }

    /// The number of the first to arrive.
    pub(super) async fn first(&mut self) -> u8 {
        let (_, index, _) = select_all(self.0.iter_mut().map(|(stream, _)| Box::pin(stream.recv()))).await;
        self.0[index].1
    }
}
