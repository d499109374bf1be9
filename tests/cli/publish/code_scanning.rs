//! The SARIF upload.

use super::records::{broken, flawed, record, sound};
use super::{Job, assert_has, one_flawed_server};

const ONLY_SARIF: [&str; 2] = ["--no-annotations", "--no-comment"];

#[test]
fn alerts_survive_a_moved_line_and_a_broken_server_and_close_when_fixed() {
    let job = Job::new();
    let alerts = || job.github.state().alerts.clone();
    job.publish(&record([flawed("files", 2), flawed("notes", 1)]), &ONLY_SARIF);
    let first = alerts();
    assert_eq!((first["sealmark/files"].len(), first["sealmark/notes"].len()), (3, 2));

    let mut moved = flawed("files", 2);
    moved["classification"][0]["location"]["line"] = 99.into();
    job.publish(&record([moved, broken("notes")]), &ONLY_SARIF);
    assert_has(&job.github.state().uploads[1].log.to_string(), &[r#""startLine":99"#]);
    assert_eq!(alerts(), first);

    let step = job.publish(&record([broken("files"), broken("notes")]), &ONLY_SARIF);
    assert_has(step.note("SARIF upload skipped"), &["no server was graded"]);
    assert_eq!(alerts(), first);

    job.publish(&record([sound("files"), flawed("notes", 1)]), &ONLY_SARIF);
    assert_eq!((alerts()["sealmark/files"].len(), &alerts()["sealmark/notes"]), (0, &first["sealmark/notes"]));
}

#[test]
fn more_than_twenty_servers_go_in_several_files() {
    let job = Job::new();
    let step = job.publish(&record((0..45).map(|index| flawed(&format!("server-{index}"), 1))), &ONLY_SARIF);
    assert_has(step.note("SARIF upload:"), &["3 files processed"]);
    let state = job.github.state();
    assert_eq!(state.alerts.len(), 45);
    assert_eq!(state.uploads.iter().map(|upload| upload.polls).collect::<Vec<_>>(), [2, 1, 1]);
}

#[test]
fn past_a_thousand_servers_nothing_is_sent() {
    let job = Job::new();
    let step = job.publish(&record((0..1001).map(|index| sound(&format!("server-{index}")))), &ONLY_SARIF);
    assert_has(step.note("SARIF upload skipped"), &["1,000 servers"]);
    assert!(job.github.state().requests.is_empty());
}

#[test]
fn a_file_that_fails_processing_is_reported() {
    let job = Job::new();
    job.github.state().processing_error = Some("commit not found");
    let step = job.publish(&one_flawed_server(), &ONLY_SARIF);
    assert_has(step.note("SARIF upload skipped"), &["commit not found"]);
}

#[test]
fn code_scanning_switched_off_is_not_blamed_on_the_token() {
    let job = Job::new();
    job.github.state().code_scanning_off = true;
    let step = job.publish(&one_flawed_server(), &[]);
    assert_has(step.note("SARIF upload skipped"), &["switched off", "upload-sarif: false"]);
    assert_eq!((job.comments().len(), job.annotations().len()), (1, 3));
}
