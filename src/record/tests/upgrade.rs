//! Against a baseline from the first release, what it could not hold is a note.

use serde_json::json;

use super::*;

/// The run as the first release would have saved it.
fn as_first_release(run: &Run) -> Run {
    let mut saved = json!(run);
    for pointer in ["/coverage", "/reach", "/catalog/others", "/catalog/instructions"] {
        saved.pointer_mut(pointer).map(serde_json::Value::take);
    }
    saved["catalog"]["tools"].as_array_mut().unwrap().iter_mut().for_each(|tool| tool["texts"] = json!({}));
    serde_json::from_value(saved).unwrap()
}

fn kinds(before: &Run, after: &Run) -> Vec<ChangeKind> {
    record([after.clone()]).changes_since(&record([before.clone()])).iter().map(|change| change.kind).collect()
}

#[test]
fn any_number_of_unchanged_servers_get_one_note() {
    let mut runs = ["one", "two"].map(|name| listed_run(name, &[("a", Pass)]));
    runs[0].reach = Some(vec![Reach { hosts: ["a.test:443".to_owned()].into(), ..Reach::default() }]);
    runs[0].catalog.as_mut().unwrap().instructions = Some("Be brief.".to_owned());
    let found = changes(&record(runs.iter().map(as_first_release)), &record(runs));
    assert!(
        matches!(found.as_slice(), [note] if note.starts_with("Other: the baseline is from an earlier")),
        "{found:?}"
    );
}

#[test]
fn a_new_check_or_kind_of_operation_is_a_note_and_moves_no_letter() {
    let sound = listed_run("files", &[("a", Pass)]);
    let with = |pack, added: Check| {
        let mut run = sound.clone();
        let mut checks = if pack == PackId::Fs { run.packs.remove(0).checks } else { Vec::new() };
        checks.retain(|check| check.id != added.id);
        run.packs.push(Pack::from_checks(pack, [added].into_iter().chain(checks).collect()));
        run
    };
    let cases = [
        with(PackId::Flow, check("injection", Critical, &[("a", Fail)])),
        with(PackId::Flow, check("injection", Critical, &[("a", Inconclusive)])),
        with(PackId::Fs, check("later", Critical, &[("a", Fail)])),
        with(PackId::Fs, check("escape", Critical, &[("a", Pass), ("resource:file:///{path}", Fail)])),
    ];
    for after in cases {
        assert_eq!(kinds(&as_first_release(&sound), &after), [ChangeKind::Other; 2], "{after:?}");
        assert_eq!(kinds(&sound, &after)[0], ChangeKind::Regression);
    }
}

#[test]
fn what_it_could_hold_still_regresses() {
    let before = as_first_release(&listed_run("files", &[("a", Pass), ("b", Pass)]));
    assert_eq!(kinds(&before, &listed_run("files", &[("a", Fail), ("b", Pass)]))[0], ChangeKind::Regression);
    let mut untested = listed_run("files", &[("a", Pass), ("b", Na)]);
    assert_eq!(kinds(&before, &untested), [ChangeKind::Other; 2]);
    untested.classification[1].excluded = true;
    assert_eq!(kinds(&before, &untested)[0], ChangeKind::Regression);
}
