//! Shows a scan's progress on stderr: a live line on a terminal, plain lines elsewhere.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::console;
use crate::record::{Run, RunStatus};
use crate::render::inert;
use crate::scan::Progress;

pub(super) enum Display {
    Live { bar: ProgressBar, running: Mutex<Vec<String>> },
    Lines { total: usize, done: Mutex<usize> },
}

impl Display {
    pub(super) fn new(total: usize) -> Self {
        if !std::io::stderr().is_terminal() || std::env::var_os("CI").is_some() {
            return Self::Lines { total, done: Mutex::new(0) };
        }
        let style = ProgressStyle::with_template("{spinner} {pos}/{len} {elapsed} {wide_msg}");
        let bar = ProgressBar::new(total as u64).with_style(style.expect("the template is valid"));
        bar.enable_steady_tick(Duration::from_millis(100));
        Self::Live { bar, running: Mutex::default() }
    }

    pub(super) fn clear(&self) {
        if let Self::Live { bar, .. } = self {
            bar.finish_and_clear();
        }
    }

    fn update_running(&self, change: impl FnOnce(&mut Vec<String>)) {
        if let Self::Live { bar, running } = self {
            let mut running = running.lock().unwrap_or_else(PoisonError::into_inner);
            change(&mut running);
            bar.set_message(inert::terminal(&running.join(", ")));
        }
    }
}

impl Progress for Display {
    fn started(&self, server: &str) {
        self.update_running(|running| running.push(server.to_owned()));
    }

    fn finished(&self, run: &Run) {
        self.update_running(|running| running.retain(|name| *name != run.name));
        match self {
            Self::Live { bar, .. } => bar.inc(1),
            Self::Lines { total, done } => {
                let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
                *done += 1;
                let ending = match run.status {
                    RunStatus::Ok => "done",
                    RunStatus::Failed => "failed",
                    RunStatus::Interrupted => "interrupted",
                };
                let seconds = Duration::from_millis(run.duration_ms).as_secs_f64();
                console::note(&format!("[{done}/{total}] {}: {ending} in {seconds:.1} s", run.name));
            }
        }
    }
}
