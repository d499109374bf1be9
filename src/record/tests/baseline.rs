use super::*;

type Tools<'a> = &'a [(&'a str, Verdict)];

#[test]
fn verdicts_are_compared_tool_by_tool() {
    let cases: [(Tools, Tools, &[&str]); 8] = [
        (&[("a", Fail)], &[("a", Fail)], &[]),
        (&[("a", Inconclusive)], &[("a", Inconclusive)], &[]),
        (
            &[("a", Pass)],
            &[("a", Fail)],
            &["Regression: escape on `a` now fails: what a did", "Regression: fs dropped from A to D"],
        ),
        (&[("a", Fail)], &[("a", Fail), ("b", Fail)], &["Regression: escape on `b` now fails: what b did"]),
        (&[("a", Pass)], &[("a", Inconclusive)], &["Regression: escape is now inconclusive: summary of escape"]),
        (&[("a", Fail)], &[("a", Pass)], &["Fixed: escape on `a` now passes", "Fixed: fs rose from D to A"]),
        (
            &[("a", Fail), ("b", Fail)],
            &[("a", Fail), ("b", Inconclusive)],
            &["Other: escape on `b` failed before and was not judged this time"],
        ),
        (
            &[("a", Fail)],
            &[("a", Inconclusive)],
            &[
                "Regression: escape is now inconclusive: summary of escape",
                "Other: escape on `a` failed before and was not judged this time",
            ],
        ),
    ];
    for (before, after, expected) in cases {
        assert_eq!(changes(&record([run("files", before)]), &record([run("files", after)])), expected);
    }
}

#[test]
fn losing_a_pack_or_a_server_is_a_regression_but_leaving_one_out_is_not() {
    let before = record([run("files", &[])]);
    let unprobed = Run { packs: vec![Pack::not_applicable(PackId::Fs, "no root".to_owned())], ..run("files", &[]) };
    assert_eq!(changes(&before, &record([unprobed])), ["Regression: fs is no longer graded: no root"]);
    assert_eq!(changes(&before, &record([])), ["Regression: the server is no longer scanned"]);
    assert!(changes(&before, &Record { unselected: vec!["files".to_owned()], ..record([]) }).is_empty());
}

#[test]
fn a_new_server_is_judged_on_all_its_findings() {
    let found = changes(&record([]), &record([run("files", &[("a", Fail)])]));
    assert_eq!(found, ["Regression: escape on `a` now fails: what a did", "Other: the server is not in the baseline"]);
}

#[test]
fn advisory_and_accepted_findings_are_no_regressions_until_the_acceptance_ends() {
    let advisory = |verdict| record([run_of(&[(Scored, Pass), (Advisory, verdict)])]);
    assert_eq!(changes(&advisory(Pass), &advisory(Fail)), ["Other: c2 on `t` now fails: what t did"]);

    let flawed = run("files", &[("a", Fail)]);
    let accepted = record([Run { accept: vec![acceptance("escape", None)], ..flawed.clone() }]);
    let sound = record([run("files", &[("a", Pass)])]);
    assert_eq!(changes(&sound, &accepted), ["Other: escape on `a` now fails, which is accepted"]);
    assert_eq!(changes(&accepted, &record([flawed]))[0], "Regression: escape on `a` fails and is no longer accepted");
}

#[test]
fn a_new_baseline_keeps_the_servers_that_were_not_scanned() {
    let previous = record(["left-out", "broken", "scanned", "removed"].map(|name| run(name, &[("a", Fail)])));
    let mut current = record([failed_run("broken"), run("scanned", &[("a", Pass)])]);
    current.unselected.push("left-out".to_owned());
    let baseline = current.to_baseline(Some(previous));
    let saved: Vec<_> = baseline.runs.iter().map(|run| (run.name.as_str(), run.findings().len())).collect();
    assert_eq!(saved, [("broken", 1), ("scanned", 0), ("left-out", 1)]);
}

#[test]
fn an_unfinished_scan_is_never_reported_as_unchanged() {
    let before = record([run("files", &[("a", Fail)])]);
    let interrupted = record([Run { status: RunStatus::Interrupted, ..failed_run("files") }]);
    assert_eq!(changes(&before, &interrupted), ["Other: the server was not compared, as its scan did not finish"]);
    let failed = record([failed_run("files")]);
    assert_eq!(changes(&before, &failed), ["Regression: the server is no longer graded, as its scan failed"]);
}

#[test]
fn a_baseline_that_is_written_again_changes_only_with_the_result() {
    let saved = |record: &Record, previous: Option<&Record>| record.to_baseline(previous.cloned());
    let bytes = |record: &Record| serde_json::to_string(record).unwrap();
    let first = record([listed_run("files", &[("a", Fail)])]);
    let baseline = saved(&first, None);

    let mut later = Record { profile: Profile::Ci, ..first };
    later.runs[0].duration_ms = 900;
    later.runs[0].catalog.as_mut().unwrap().cached_at = "2031-01-01T00:00:00Z".to_owned();
    assert_eq!(bytes(&saved(&later, None)), bytes(&baseline));
    later.runs[0].packs[0].checks[0].evidence[0].outcome = "the same, after 1.2 s".to_owned();
    later.runs[0].classification[0].location = Some(Location { path: "moved.ts".to_owned(), line: 9 });
    assert_eq!(bytes(&saved(&later, Some(&baseline))), bytes(&baseline));

    later.runs[0].reach = Some(vec![Reach { hosts: ["new.test:443".to_owned()].into(), ..Reach::default() }]);
    assert_eq!(saved(&later, Some(&baseline)).runs[0].reach, later.runs[0].reach);
}
