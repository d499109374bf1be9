//! The files through which a step talks to the runner: the job summary and the outputs.

use std::fs::{self, OpenOptions};
use std::io::Write;

use super::job::variable;
use super::{Outcome, clip};
use crate::record::Record;
use crate::render::{self, inert};

const SUMMARY: &str = "GITHUB_STEP_SUMMARY";
const OUTPUT: &str = "GITHUB_OUTPUT";
/// The runner drops the whole of a larger summary.
const SUMMARY_BYTES: usize = 1 << 20;
const ROOM_FOR_NOTES: usize = 16 << 10;

pub(super) fn write_summary(record: &Record) -> Outcome {
    let room = room_in_summary().saturating_sub(ROOM_FOR_NOTES);
    if room < ROOM_FOR_NOTES {
        return Err("this step's summary is full".to_owned());
    }
    append(SUMMARY, &render::markdown_within(record, room, "The rest is in the report files.", None))?;
    Ok("written".to_owned())
}

/// The log has the same notes, so one that cannot be added is not missed.
pub(super) fn add_to_summary(notes: impl Iterator<Item = String>) {
    let text: String = notes.map(|note| format!("\n> {}\n", inert::markdown(&note))).collect();
    if text.len() <= room_in_summary() {
        let _in_the_log = append(SUMMARY, &text);
    }
}

pub(super) fn set_output(name: &str, value: &str) -> Outcome<()> {
    // One line, so that it cannot define a second output.
    append(OUTPUT, &format!("{name}={}\n", clip(&inert::terminal(value), 1000)))
}

fn room_in_summary() -> usize {
    let used = variable(SUMMARY).and_then(|path| fs::metadata(path).ok()).map_or(0, |file| file.len());
    SUMMARY_BYTES.saturating_sub(usize::try_from(used).unwrap_or(usize::MAX))
}

fn append(name: &str, text: &str) -> Outcome<()> {
    let path = variable(name).ok_or_else(|| format!("{name} is not set"))?;
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| format!("cannot write {path}: {error}"))
}
