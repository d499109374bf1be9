//! `sealmark publish`.

use std::path::PathBuf;
use std::time::Duration;

use super::console;
use crate::exit::{Exit, Failure};
use crate::files::read_record;
use crate::github;

#[derive(clap::Args)]
#[command(after_help = "Reads GITHUB_TOKEN and the other variables of a GitHub Actions job. \
                        Exits 0 whatever the record says and whatever GitHub answers.")]
pub(super) struct Args {
    /// The sealmark-report.json to post
    record: PathBuf,
    /// Write no annotations and no check run
    #[arg(long)]
    no_annotations: bool,
    /// Leave the pull request's comment alone
    #[arg(long)]
    no_comment: bool,
    /// Upload nothing to code scanning
    #[arg(long)]
    no_upload_sarif: bool,
    /// Any text that tells this scan from others of the same job and config, so that each keeps its own comment
    #[arg(long, value_name = "TEXT")]
    key: Option<String>,
    /// The login that a GitHub App's token writes as, such as my-app[bot]
    #[arg(long, value_name = "LOGIN")]
    comment_author: Option<String>,
    /// Seconds to wait for each answer from GitHub
    #[arg(long, value_name = "S", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=600))]
    timeout: u64,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit, Failure> {
        let record = read_record(&self.record)?;
        let options = github::Options {
            annotations: !self.no_annotations,
            comment: !self.no_comment,
            upload_sarif: !self.no_upload_sarif,
            key: self.key.unwrap_or_default(),
            comment_author: self.comment_author,
            timeout: Duration::from_secs(self.timeout),
        };
        let published = github::publish(&record, &options).await?;
        let printed = console::print(&published.commands);
        published.notes.iter().for_each(|note| console::note(note));
        printed.map(|()| Exit::Passed)
    }
}
