mod escaping;
mod sarif;

use super::*;
use crate::generated::assert_current;
use crate::record::sample::{check, listed_run, record, run};
use crate::record::{FailOn, Location, NotCovered, Pack, PackId, Record, Risk, Run, Verdict, Weight};

fn plain_text(record: &Record) -> String {
    anstream::adapter::strip_str(&text(record, 500)).to_string()
}

fn fleet(servers: usize) -> Record {
    let tools = [("read_file", Verdict::Fail), ("write_file", Verdict::Fail), ("move_file", Verdict::Part)];
    record((0..servers).map(|number| run(&format!("server-{number}"), &tools)))
}

#[test]
fn generated_files_are_current() {
    assert_current("docs/checks.md", &checks::manual());
    assert_current("schemas/report.schema.json", &json(&schemars::schema_for!(Record)));
}

#[test]
fn a_comment_for_200_servers_keeps_every_cap_and_says_where_the_rest_is() {
    let comment = markdown_within(&fleet(200), 65_000, "See the artifact.", None);
    assert!(comment.len() <= 65_000);
    assert_eq!(comment.matches("**D (capped from B)**").count(), 200);
    for expected in ["600 flaws (400 critical)", "**Fix:** fix for escape", "`server-199`", "See the artifact."] {
        assert!(comment.contains(expected), "{expected}");
    }
}

#[test]
fn markdown_fits_any_limit_and_is_whole_when_there_is_room() {
    let small = fleet(2);
    assert_eq!(markdown_within(&small, 65_000, "rest", None), markdown(&small));
    let large = fleet(60);
    for limit in [0, 7, 200, 1_000, 5_000, 20_000] {
        let report = markdown_within(&large, limit, "rest", None);
        assert!(report.len() <= limit);
        assert_eq!(report.contains("180 flaws"), limit >= 200, "{report}");
    }
}

#[test]
fn junit_is_not_green_when_only_the_gate_failed() {
    let provisional = junit(&record([run("files", &[("read", Verdict::Inconclusive)])]));
    assert!(provisional.contains(r#"type="gate""#));
    assert!(!junit(&record([run("files", &[("read", Verdict::Pass)])])).contains("<failure"));
}

#[test]
fn tools_with_one_reason_share_it_and_keep_their_own_config_lines() {
    let tools = [("drop_table", None), ("é", Some("mode"))].map(|(tool, slot)| NotCovered {
        slot: slot.map(str::to_owned),
        tool: tool.to_owned(),
        risk: Risk::High,
        reason: "core only".to_owned(),
        hint: format!("add a call: probes: [{{ tool: {tool}, args: {{}} }}]"),
    });
    let expected = "\
Not covered
  drop_table HIGH, é (mode) HIGH
    core only
    add a call:
      probes: [{ tool: drop_table, args: {} }]
      probes: [{ tool: é, args: {} }]
";
    assert_eq!(anstream::adapter::strip_str(&not_covered_text(&tools, &[])).to_string(), expected);
}

#[test]
fn a_location_is_linked_only_inside_the_repository() {
    let comment = |path: &str| {
        let mut record: Record = serde_json::from_str(include_str!("../../tests/data/matrix.json")).unwrap();
        record.runs[0].classification[0].location = Some(Location { path: path.to_owned(), line: 7 });
        markdown_within(&record, 65_000, "", Some("https://host.invalid/blob/abc"))
    };
    assert!(comment("a (b).ts").contains("[`a (b).ts:7`](https://host.invalid/blob/abc/a%20%28b%29.ts#L7)"));
    assert!(comment("../../other").contains(" at `../../other:7`<br>"));
}

#[test]
fn nothing_says_fail_under_a_headline_that_says_passed() {
    let mut known = record([run("files", &[("read", Verdict::Fail)])]);
    let mut tolerated = known.clone();
    (known.changes, known.gate.fail_on, tolerated.gate.fail_under) =
        (Some(Vec::new()), vec![FailOn::Regressions], None);
    for (mut record, label) in [(known, "Known"), (tolerated, "Below the gate's threshold")] {
        assert_eq!(record.apply_gate().code(), 0);
        for report in [plain_text(&record), markdown(&record)] {
            assert!(report.contains(label) && !report.contains("FAIL") && !report.contains('❌'), "{report}");
        }
    }
}

#[test]
fn the_rerun_command_names_the_server_tool_and_check_as_a_shell_needs_them() {
    let mut record = record([run("files", &[("-a b", Verdict::Fail)]), run("other", &[])]);
    assert!(!plain_text(&record).contains("Rerun"));
    record.config_file = Some("ci/sealmark.yaml".to_owned());
    let narrowing = " '--tool=-a b' --check escape\n";
    assert!(plain_text(&record).contains(&format!("sealmark run --config ci/sealmark.yaml --server files{narrowing}")));
    record.runs[0].rerun = ["--start", "node index.js", "--explore"].map(str::to_owned).into();
    assert!(plain_text(&record).contains(&format!("sealmark run --start 'node index.js' --explore{narrowing}")));
}

#[test]
fn a_plain_scan_says_once_that_exploring_would_reach_more() {
    let half = |name| listed_run(name, &[("a", Verdict::Pass), ("b", Verdict::Na)]);
    let plain = record([half("one"), half("two")]);
    for report in [plain_text(&plain), markdown(&plain), html(&plain)] {
        assert_eq!((report.matches("--explore").count(), report.matches("2 tools were not tested").count()), (1, 1));
    }
    assert!(!plain_text(&record([Run { explored: true, ..half("one") }])).contains("--explore"));
}

#[test]
fn every_format_shows_coverage_reach_and_a_refusal_to_explore() {
    let reach = serde_json::json!([{ "tool": "a", "hosts": ["api.shelf.test:8443"], "programs": ["shelfctl"] }]);
    let record = record([Run {
        reach: serde_json::from_value(reach).unwrap(),
        unexplored: Some("the kernel lacks Landlock".to_owned()),
        ..listed_run("shelf", &[("a", Verdict::Pass), ("b", Verdict::Na)])
    }]);
    assert_eq!(
        headline(&record),
        "Sealmark could not explore: 1 server (1 not explored), tested 1 of 2 tools, 0 flaws"
    );
    for report in
        [plain_text(&record), markdown(&record), html(&record), junit(&record), super::sarif::files(&record).remove(0)]
    {
        for part in ["tested 1 of 2 tools", "1 not explored", "lacks Landlock", "api.shelf.test:8443", "shelfctl"] {
            assert!(report.contains(part), "no {part} in {report}");
        }
    }
}

#[test]
fn the_classification_block_has_hints_and_the_packs_applied() {
    let mut rows = listed_run("files", &[("read_text_file", Verdict::Pass), ("echo", Verdict::Na)]).classification;
    rows[0].hints.push("readOnly".to_owned());
    (rows[1].class, rows[1].confidence) = (crate::record::Class::Text, crate::record::Confidence::Low);
    (rows[1].packs, rows[1].reason) = (vec![PackId::Core], "free text".to_owned());
    let expected = "\
Classification:
  read_text_file  path  high  [readOnly]  ← takes a path  risk LOW
  echo            text  low   core only: free text; add it under tools: to include it  risk LOW
  packs applied: fs, core
";
    assert_eq!(anstream::adapter::strip_str(&classification_text(&rows)).to_string(), expected);
}

#[test]
fn the_badge_has_the_lowest_letter_and_is_green_only_for_tested_tools() {
    let sound = || listed_run("sound", &[("a", Verdict::Pass), ("b", Verdict::Na)]);
    let mut untested = listed_run("untested", &[("a", Verdict::Na)]);
    untested.packs = vec![Pack::from_checks(PackId::Core, vec![check("c", Weight::Scored, &[("a", Verdict::Pass)])])];
    let cases = [
        (vec![sound()], "A · tested 1 of 2 tools", "#1a7f37"),
        (vec![sound(), listed_run("<b>", &[("a", Verdict::Fail)])], "D · tested 2 of 3 tools", "#cf222e"),
        (vec![untested], "A · tested 0 of 1 tools", "#6e7781"),
        (vec![sound(), crate::record::sample::failed_run("x")], "A · tested 1 of 2 tools · incomplete", "#6e7781"),
        (vec![], "not graded", "#6e7781"),
    ];
    for (runs, message, colour) in cases {
        let svg = badge(&record(runs));
        let document = roxmltree::Document::parse(&svg).unwrap();
        let last = |name| document.descendants().rfind(|node| node.has_tag_name(name)).unwrap();
        assert_eq!((last("text").text(), last("rect").attribute("fill")), (Some(message), Some(colour)));
    }
}
