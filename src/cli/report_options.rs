//! The gate and output flags, shared by every command that ends in a report.

mod output;

use std::path::{Path, PathBuf};

pub(super) use output::terminal_width;
use output::{Format, Output};

use super::console;
use crate::exit::{Exit, Failure};
use crate::files::Destination;
use crate::files::read_record;
use crate::record::{FailOn, Gate, GateFlags, Letter, Profile, Record};
use crate::{matrix, render};

const NARROWED: &str = "its scan was narrowed. Scan again without --tool, --check and --catalog.";

#[derive(clap::Args)]
#[command(next_help_heading = "Gate and reports")]
pub(super) struct ReportOptions {
    /// `ci` writes every report and fails an inconclusive pack [default: ci if CI=true, else standard]
    #[arg(long, value_enum)]
    profile: Option<Profile>,
    /// The lowest letter that passes [default: B]
    #[arg(long, value_name = "A-F|none", value_parser = parse_threshold)]
    fail_under: Option<Threshold>,
    /// Fail if a smaller share of any server's tools was tested
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    min_coverage: Option<f64>,
    /// Exit with 0 instead of 1 when the gate fails
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    soft_fail: Option<bool>,
    /// Compare with this saved record, and gate on what changed instead of on grades
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Save the result as a baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    /// What fails the gate against a baseline [default: regressions]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "LIST")]
    fail_on: Vec<FailOn>,
    /// One format goes to stdout or --out; several go to --out-dir [default: text]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "LIST")]
    format: Vec<Format>,
    /// Write one report to this file, in the format that --format or its extension names
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the reports into this folder [default under ci: sealmark-report]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

#[derive(Clone, Copy)]
struct Threshold(Option<Letter>);

fn parse_threshold(text: &str) -> Result<Threshold, &'static str> {
    let letters = [Letter::A, Letter::B, Letter::C, Letter::D, Letter::F];
    match letters.into_iter().find(|letter| text.eq_ignore_ascii_case(&letter.to_string())) {
        None if !text.eq_ignore_ascii_case("none") => Err("use A, B, C, D, F or none"),
        letter => Ok(Threshold(letter)),
    }
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim().trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
    percent.ok_or("give a percentage from 0 to 100, such as 80")
}

/// Output that is known to be possible: the folders are writable and the baseline is read.
pub(super) struct Reporter {
    profile: Profile,
    gate: Gate,
    baseline: Option<Record>,
    new_baseline: Option<NewBaseline>,
    output: Output,
}

struct NewBaseline {
    file: Destination,
    /// What the file holds now.
    previous: Option<Record>,
}

impl ReportOptions {
    /// Fails before any scanning if the reports could not be written afterwards.
    pub(super) fn prepare(&self) -> Result<Reporter, Failure> {
        self.prepare_with(self.override_gate(&Gate::default())?)
    }

    /// Merges saved records and reports on them, with the gate they were made with unless a flag changes it.
    pub(super) fn report_saved(&self, records: Vec<(String, Record)>) -> Result<Exit, Failure> {
        let mut gates =
            records.iter().map(|(file, record)| Ok::<_, Failure>((file, self.override_gate(&record.gate)?)));
        let (first, gate) = gates.next().ok_or(Failure::Usage("name at least one record".to_owned()))??;
        for other in gates {
            let (file, other) = other?;
            if other != gate {
                return Err(Failure::Usage(format!(
                    "{first} and {file} were made with different gates. \
                     Choose one with --fail-under, --min-coverage, --soft-fail=BOOL, --baseline and --fail-on."
                )));
            }
        }
        let is_merge = records.len() > 1;
        let mut record = Record::merge(records).map_err(Failure::Usage)?;
        record.profile = self.profile.unwrap_or(record.profile);
        let reporter = self.prepare_with(gate)?;
        if is_merge {
            matrix::judge(&mut record, reporter.baseline.as_ref());
        }
        reporter.conclude(record)
    }

    fn override_gate(&self, base: &Gate) -> Result<Gate, Failure> {
        let flags = GateFlags {
            fail_under: self.fail_under.map(|Threshold(letter)| letter),
            min_coverage: self.min_coverage,
            soft_fail: self.soft_fail,
            fail_on: &self.fail_on,
            has_baseline: self.baseline.is_some(),
        };
        base.with(&flags).map_err(Failure::Usage)
    }

    fn prepare_with(&self, gate: Gate) -> Result<Reporter, Failure> {
        let in_ci = std::env::var("CI").is_ok_and(|value| value.eq_ignore_ascii_case("true") || value == "1");
        let profile = self.profile.unwrap_or(if in_ci { Profile::Ci } else { Profile::Standard });
        if matches!(self.fail_under, Some(Threshold(Some(_)))) && !gate.judges_grades() {
            console::warning("a baseline replaces --fail-under; add --fail-on any to apply both");
        }
        Ok(Reporter {
            profile,
            gate,
            baseline: self.baseline.as_deref().map(read_baseline).transpose()?,
            new_baseline: self.write_baseline.as_deref().map(NewBaseline::prepare).transpose()?,
            output: Output::prepare(profile, &self.format, self.out.as_deref(), self.out_dir.as_deref())?,
        })
    }
}

fn read_baseline(path: &Path) -> Result<Record, Failure> {
    if !path.exists() {
        let path = path.display();
        return Err(Failure::Usage(format!(
            "the baseline {path} does not exist. Make it with --write-baseline {path}."
        )));
    }
    let baseline = read_record(path)?;
    if baseline.is_narrowed() {
        return Err(Failure::Usage(format!("{} cannot be a baseline: {NARROWED}", path.display())));
    }
    Ok(baseline)
}

impl NewBaseline {
    fn prepare(path: &Path) -> Result<Self, Failure> {
        let has_content = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        let previous = has_content.then(|| read_record(path)).transpose().map_err(|_| {
            let path = path.display();
            Failure::Usage(format!("--write-baseline would overwrite {path}, which is not a readable record. Delete it, or name another file."))
        })?;
        Ok(Self { file: Destination::prepare(path)?, previous })
    }

    fn write(self, record: &Record) -> Result<(), Failure> {
        if record.is_narrowed() {
            return Err(Failure::Usage(format!("this result cannot be written to {}: {NARROWED}", self.file)));
        }
        self.file.write(render::json(&record.to_baseline(self.previous)))?;
        console::note(&format!("Baseline written to {}", self.file));
        Ok(())
    }
}

impl Reporter {
    pub(super) fn profile(&self) -> Profile {
        self.profile
    }

    /// Compares the servers, applies accepted findings, the baseline and the gate, then prints and writes the reports.
    pub(super) fn finish(self, mut record: Record) -> Result<Exit, Failure> {
        record.review_acceptances(jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date());
        matrix::judge(&mut record, self.baseline.as_ref());
        self.conclude(record)
    }

    fn conclude(self, mut record: Record) -> Result<Exit, Failure> {
        if let Some(baseline) = &self.baseline {
            record.changes = Some(record.changes_since(baseline));
        }
        record.gate = self.gate;
        let exit = record.apply_gate();
        let reports = self.output.deliver(&record);
        let baseline = self.new_baseline.map_or(Ok(()), |baseline| baseline.write(&record));
        reports.and(baseline)?;
        Ok(exit)
    }
}
