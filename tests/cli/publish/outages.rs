//! When GitHub says no, or nothing.

use std::time::Duration;

use super::mock::{Effect, Fault};
use super::records::{flawed, record};
use super::{ALL_PERMISSIONS, Job, Step, assert_has, one_flawed_server};

fn with_fault(request: &'static str, times: usize, effect: Effect) -> Job {
    let job = Job::new();
    job.github.state().faults.push(Fault { request, times, effect });
    job
}

#[track_caller]
fn assert_all_skipped(step: &Step, causes: [&str; 3]) {
    for (what, cause) in ["Check run", "Comment", "SARIF upload"].into_iter().zip(causes) {
        assert_has(step.note(&format!("{what} skipped")), &[cause]);
        assert_has(&step.summary, &[&format!("{what} skipped"), "fs-link-escape"]);
    }
    assert_eq!(step.commands("error").len(), 1);
}

#[test]
fn a_read_only_token_still_gets_annotations_and_each_missing_permission_is_named() {
    let job = Job::new();
    job.github.state().read_only = ALL_PERMISSIONS.into();
    let step = job.publish(&one_flawed_server(), &[]);
    assert_all_skipped(&step, ["`checks: write`", "`pull-requests: write`", "`security-events: write`"]);
}

#[test]
fn a_forks_token_is_tried_all_the_same() {
    let mut job = Job::new();
    job.event["pull_request"]["head"]["repo"] = serde_json::json!({ "fork": true, "full_name": "stranger/servers" });
    job.publish(&one_flawed_server(), &["--no-upload-sarif"]);
    assert_eq!(job.comments().len(), 1);
}

#[test]
fn a_missing_or_bad_token_or_address_is_named() {
    let cases = [
        ("GITHUB_TOKEN", "", "GITHUB_TOKEN is not set"),
        ("GITHUB_TOKEN", "two\nlines", "characters that no token has"),
        ("GITHUB_TOKEN", "expired", "401: Bad credentials"),
        ("GITHUB_API_URL", "", "GITHUB_API_URL is not set"),
        ("GITHUB_API_URL", "not a url", "GITHUB_API_URL is not a URL"),
        ("GITHUB_API_URL", "/api/v3", "GITHUB_API_URL is not a URL"),
    ];
    for (name, value, cause) in cases {
        let mut job = Job::new();
        job.set(name, value);
        assert_all_skipped(&job.publish(&one_flawed_server(), &[]), [cause; 3]);
    }
}

#[test]
fn an_outage_or_a_silent_api_ends_and_repeats_no_post() {
    let silent = (Effect::Hang, "--timeout=1", "did not answer within 1 s");
    for (effect, timeout, cause) in [(Effect::Outage, "--timeout=30", "503"), silent] {
        let job = with_fault(".", usize::MAX, effect);
        assert_all_skipped(&job.publish(&one_flawed_server(), &[timeout]), [cause; 3]);
        // Without the list of comments, posting one might have made a second.
        assert!(job.github.state().times_of("POST").len() <= 2);
        assert!(job.github.state().times_of("POST.*comments").is_empty());
    }
}

#[test]
fn a_read_is_tried_again() {
    let job = with_fault("GET.*comments", 2, Effect::Outage);
    job.publish(&one_flawed_server(), &["--no-upload-sarif"]);
    assert_eq!(job.comments().len(), 1);
}

#[test]
fn a_lost_reply_duplicates_nothing() {
    let job = with_fault("POST", usize::MAX, Effect::ReplyLost);
    let step = job.publish(&record([flawed("files", 60)]), &[]);
    assert_eq!((job.comments().len(), job.annotations().len(), &*step.stdout), (1, 61, ""));
    assert_eq!(job.github.state().uploads.len(), 1);
}

#[test]
fn a_lost_batch_of_annotations_is_counted_and_not_sent_twice() {
    let job = with_fault("PATCH.*check-runs", 1, Effect::ReplyLost);
    let step = job.publish(&record([flawed("files", 120)]), &["--no-upload-sarif"]);
    assert_has(step.note("Check run"), &["50 of 121 annotations", "502"]);
    assert_eq!((job.annotations().len(), &*step.stdout), (100, ""));
}

#[test]
fn retry_after_is_obeyed() {
    for status in [403, 429] {
        let job = with_fault("POST.*comments", 1, Effect::RateLimit { status, retry_after: 1 });
        job.publish(&one_flawed_server(), &["--no-upload-sarif"]);
        assert_eq!(job.comments().len(), 1);
        let posts = job.github.state().times_of("POST.*comments");
        assert!(posts[1] - posts[0] >= Duration::from_secs(1));
    }
}

#[test]
fn a_long_rate_limit_is_neither_waited_for_nor_blamed_on_permissions() {
    let job = with_fault(".", usize::MAX, Effect::RateLimit { status: 403, retry_after: 3600 });
    assert_all_skipped(&job.publish(&one_flawed_server(), &[]), ["rate limit asks for a wait of 3600 s"; 3]);
    assert_eq!(job.github.state().requests.len(), 4);
}

#[test]
fn requests_go_through_the_jobs_proxy() {
    // A plain HTTP proxy is asked for the whole URL, which the mock answers like any other request.
    let proxy = Job::new();
    let mut job = Job::new();
    for (name, value) in [("HTTP_PROXY", &*proxy.github.url()), ("NO_PROXY", ""), ("no_proxy", "")] {
        job.set(name, value);
    }
    job.publish(&one_flawed_server(), &["--no-upload-sarif"]);
    assert_eq!((proxy.comments().len(), job.comments().len()), (1, 0));
}
