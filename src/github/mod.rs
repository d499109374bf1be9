//! Posts a record to GitHub: annotations, the job summary, one comment and SARIF. It never sees a server.
//! Whatever GitHub refuses is skipped with a line that says why, and is never an error.

mod alerts;
mod annotations;
mod api;
mod check_run;
mod code_scanning;
mod commands;
mod comment;
mod job;
mod step_files;
mod target;

use std::time::Duration;

use crate::exit::Failure;
use crate::record::Record;
use crate::render;
use annotations::Annotation;
use api::Api;
use job::{Job, Scope};
use target::Target;

pub(crate) struct Options {
    pub(crate) annotations: bool,
    pub(crate) comment: bool,
    pub(crate) upload_sarif: bool,
    /// Tells this scan from others that the same job makes of the same config.
    pub(crate) key: String,
    pub(crate) comment_author: Option<String>,
    /// For each request.
    pub(crate) timeout: Duration,
}

/// What is left for the caller to print.
pub(crate) struct Published {
    /// Workflow commands for stdout. Empty when a check run carries the annotations.
    pub(crate) commands: String,
    /// One line for each thing done or skipped.
    pub(crate) notes: Vec<String>,
}

/// What was done, or why it was not, as the end of a sentence.
type Outcome<T = String> = Result<T, String>;

/// A record, and everything needed to send it to the API.
struct Publication<'a> {
    record: &'a Record,
    job: &'a Job,
    scope: Scope,
    api: Api,
    target: Target,
}

/// For a command that is about to start servers.
pub(crate) fn pull_request_target_warning() -> Option<String> {
    (job::variable("GITHUB_EVENT_NAME")? == "pull_request_target").then(|| {
        "this scan runs under pull_request_target, where a pull request's server can reach the repository's \
         secrets and write token. Scan under pull_request, and publish under workflow_run."
            .to_owned()
    })
}

pub(crate) async fn publish(record: &Record, options: &Options) -> Result<Published, Failure> {
    let job = Job::from_environment()?;
    // These need no network, so they come first.
    let mut outcomes = vec![("Job summary", step_files::write_summary(record))];
    if let Err(why) = step_files::set_output("summary", &render::headline(record)) {
        outcomes.push(("Step output", Err(why)));
    }

    let mut commands = String::new();
    if options.annotations || options.comment || options.upload_sarif {
        let publication = Publication::open(record, &job, options).await;
        let publication = publication.as_ref().map_err(String::clone);
        if options.annotations {
            let annotations = Annotation::all(record);
            let outcome = async { check_run::post(publication.clone()?, &annotations).await }.await;
            if outcome.is_err() {
                commands = commands::annotate(&annotations);
            }
            outcomes.push(("Check run", outcome.map_err(|why| format!("{why}. The annotations are on this job"))));
        }
        if options.comment {
            let author = options.comment_author.as_deref();
            outcomes.push(("Comment", async { comment::post(publication.clone()?, author).await }.await));
        }
        if options.upload_sarif {
            outcomes.push(("SARIF upload", async { code_scanning::upload(publication.clone()?).await }.await));
        }
    }

    let note = |(what, outcome): &(&str, Outcome)| match outcome {
        Ok(done) => format!("{what}: {done}."),
        Err(why) => format!("{what} skipped: {why}."),
    };
    step_files::add_to_summary(outcomes.iter().filter(|(_, outcome)| outcome.is_err()).map(note));
    Ok(Published { commands, notes: outcomes.iter().map(note).collect() })
}

impl<'a> Publication<'a> {
    async fn open(record: &'a Record, job: &'a Job, options: &Options) -> Outcome<Self> {
        let api = Api::new(&job.repository, options.timeout)?;
        let target = Target::find(job, &api).await;
        Ok(Self { record, job, scope: job.scope(record, &options.key), api, target })
    }

    /// The Markdown report in at most `limit` bytes, ending with where it comes from.
    fn report_within(&self, limit: usize) -> String {
        let run = |text: &str| self.job.run_url().map_or(text.to_owned(), |url| format!("[{text}]({url})"));
        let mut footer = format!("\n<sub>{}", run("Job summary"));
        if let Ok(commit) = &self.target.commit {
            footer.push_str(&format!(" · commit {commit}"));
        }
        if self.job.event_name == job::WORKFLOW_RUN {
            footer.push_str(" · as reported by that commit's own workflow");
        }
        footer.push_str("</sub>\n");
        let rest = format!("The rest is in the {} and the report files.", run("job summary"));
        // Line numbers are those of the commit that was scanned, which may be a merge commit.
        let source = self.target.revision.as_ref().ok().and_then(|scanned| self.job.source_url(&scanned.commit));
        render::markdown_within(self.record, limit.saturating_sub(footer.len()), &rest, source.as_deref()) + &footer
    }
}

/// Cuts text to at most `limit` bytes, and shows that it did.
fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit - '…'.len_utf8())])
}
