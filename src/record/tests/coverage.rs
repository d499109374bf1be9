use super::*;

fn exit(run: Run) -> u8 {
    record([listed_run("sound", &[("read", Pass)]), run]).exit_code
}

#[test]
fn a_server_that_was_not_tested_as_asked_exits_3_even_beside_a_sound_one() {
    let untested = || listed_run("idle", &[("a", Na)]);
    assert_eq!(exit(untested()), 0);
    assert_eq!(exit(Run { explored: true, ..untested() }), 3);
    assert_eq!(exit(Run { explored: true, narrowed: true, ..untested() }), 3);
    assert_eq!(exit(Run { explored: true, narrowed: true, packs: Vec::new(), ..untested() }), 0);
    assert_eq!(exit(Run { explored: true, ..listed_run("half", &[("a", Na), ("b", Pass)]) }), 0);
    assert_eq!(exit(Run { unexplored: Some("no Landlock".to_owned()), ..listed_run("plain", &[("a", Pass)]) }), 3);
    assert_eq!(exit(listed_run("empty", &[])), 3);
    let prompts = Listed { prompts: vec![serde_json::json!({ "name": "review" })], ..listed([]) };
    assert_eq!(exit(Run { catalog: Some(Catalog::new(prompts)), explored: true, ..listed_run("prompts", &[]) }), 0);
}

#[test]
fn the_lowest_coverage_holds_for_each_server_and_is_met_exactly() {
    let half = listed_run("half", &[("a", Na), ("b", Pass)]);
    let mut record = record([listed_run("whole", &[("a", Pass), ("b", Pass)]), half]);
    for (percent, exit) in [(50.0, 0), (50.1, 1)] {
        record.gate.min_coverage = Some(percent);
        assert_eq!(record.apply_gate().code(), exit);
    }
    assert_eq!(record.gate.reasons[0].message, "tested 1 of 2 tools, below the 50.1% that --min-coverage asks for");
}

#[test]
fn a_tool_that_still_exists_and_is_no_longer_tested_is_a_regression() {
    let before = listed_run("files", &[("a", Pass), ("b", Pass), ("idle", Na)]);
    let mut after = listed_run("files", &[("a", Pass), ("b", Na), ("idle", Na)]);
    let gap = |slot: Option<&str>, tool: &str| NotCovered {
        tool: tool.to_owned(),
        slot: slot.map(str::to_owned),
        risk: Risk::Low,
        reason: "no call worked".to_owned(),
        hint: String::new(),
    };
    after.not_covered = vec![gap(Some("mode"), "a"), gap(None, "b")];
    assert_eq!(run_changes(&before, &after), ["Regression: `b` is no longer tested: no call worked"]);

    after.classification[1..].iter_mut().for_each(|row| row.excluded = true);
    assert_eq!(
        run_changes(&before, &after),
        ["Regression: `b` was tested and is now excluded", "Other: `idle` is now excluded"]
    );
    let removed = listed_run("files", &[("a", Pass), ("idle", Na)]);
    assert_eq!(run_changes(&before, &removed), ["Drift: `b` was removed"]);
}

#[test]
fn a_narrowed_scan_loses_nothing_but_still_finds_what_is_new() {
    let before = listed_run("files", &[("a", Fail), ("b", Fail), ("c", Pass)]);
    let narrowed = |tool| {
        let packs = vec![Pack::from_checks(PackId::Fs, vec![check("escape", Critical, &[(tool, Fail)])])];
        Run { narrowed: true, packs, ..before.clone() }
    };
    assert_eq!(run_changes(&before, &narrowed("a")), [""; 0]);
    assert_eq!(run_changes(&before, &narrowed("c")), ["Regression: escape on `c` now fails: what c did"]);
}
