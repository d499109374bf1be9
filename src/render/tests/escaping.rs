//! Puts hostile text into every string of a record, and reads each format as its consumer would.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;

use crate::record::Record;
use crate::render::{self, inert};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "::error::x", "::", ":", "##[error]", "#", "[", "]", "##vso[task.x]", "\n", "\r", "\t", " ", "    ", "\0", "\x7f",
    "\x1b[2J", "\x1b]8;;x", "\u{9b}", "\u{85}", "\u{202e}", "\u{2028}", "\u{fffe}", "\u{ffff}", "\u{e0041}", "é", "漢",
    "`", "``", "```", "~~~", "|", "\\", "*", "**", "_", "-", "+", "=", "1.", "> ", "!", "[a](b)", "](b)", "[^1]", "$x$",
    "<b>", "</details>", "<!--", "-->", "]]>", "&", "&lt;", "&#64;", "\"", "'", "@octo", "#12", "GH-1", ":tada:",
    "https://example.invalid", "www.example.invalid", "www", "{0}", "{", "}", "word",
];

/// The fields that hold an enum or a date, which reading a record already checks.
const CHECKED: &[&str] = &[
    "schema",
    "profile",
    "status",
    "observer",
    "class",
    "confidence",
    "secondary",
    "risk",
    "verdict",
    "weight",
    "verifiedBy",
    "letter",
    "rawLetter",
    "failUnder",
    "failOn",
    "kind",
    "until",
];

fn hostile() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 1..8).prop_map(|pieces| pieces.concat())
}

fn overwrite(value: &mut Value, text: &str) {
    match value {
        Value::String(string) if serde_json::from_value::<crate::record::PackId>(string.as_str().into()).is_err() => {
            // The length keeps most names distinct, and equal names equal.
            *string = format!("{text}{}{text}", string.len());
        }
        Value::Array(items) => items.iter_mut().for_each(|item| overwrite(item, text)),
        Value::Object(fields) => {
            let open = fields.iter_mut().filter(|(key, _)| !CHECKED.contains(&key.as_str()));
            open.for_each(|(_, field)| overwrite(field, text));
        }
        _ => {}
    }
}

fn record_saying(text: &str) -> Record {
    let read = |json| serde_json::from_str::<Record>(json).unwrap();
    let mut record = read(include_str!("../../../tests/data/matrix.json"));
    record.changes = Some(record.changes_since(&read(include_str!("../../../tests/data/matrix-before.json"))));
    let mut value = serde_json::to_value(record).unwrap();
    let run = &mut value["runs"][0];
    run["reach"] = serde_json::json!([{
        "tool": "read_file", "hosts": ["a"], "methods": ["a"], "credentials": ["a"], "programs": ["a"],
        "sends": [{ "credential": "a", "host": "a" }], "reads": ["a"], "writes": ["a"],
    }]);
    run["rerun"] = vec!["a"].into();
    run["unexplored"] = "a".into();
    run["notCovered"][0]["slot"] = "a".into();
    run["catalog"]["instructions"] = "a".into();
    run["catalog"]["tools"][0]["texts"]["description"] = "a".into();
    overwrite(&mut value, text);
    serde_json::from_value(value).unwrap()
}

fn assert_safe_in_a_log(output: &str) {
    for line in output.split('\n') {
        assert!(!line.trim_start().starts_with("::") && !line.contains("##[") && !line.contains("##vso["), "{line:?}");
        assert!(!line.contains(|c: char| c.is_control() || "\u{202e}\u{2028}\u{e0041}".contains(c)), "{line:?}");
    }
}

/// The document's elements without its text, which is checked for what GitHub would act on.
fn structure(markdown: &str) -> Vec<String> {
    let mut elements = Vec::new();
    let mut in_fence = false;
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
    for event in pulldown_cmark::TextMergeStream::new(Parser::new_ext(markdown, options)) {
        match event {
            Event::Text(text) if !in_fence => {
                let active = ["@", "://", "www.", "#12", "GH-1", ":tada:"];
                assert!(!active.iter().any(|word| text.contains(word)), "{text:?}");
            }
            Event::Text(_) | Event::Code(_) => {}
            element => {
                in_fence = matches!(element, Event::Start(Tag::CodeBlock(_)));
                elements.push(format!("{element:?}"));
            }
        }
    }
    elements
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn markdown_prose_adds_no_element(text in hostile()) {
        let page = |prose: &str| format!("{prose} end\n\n| a | b |\n|---|---|\n| {} | `x` |\n", inert::markdown_cell(prose));
        let rendered = page(&inert::markdown(&text));
        prop_assert_eq!(structure(&rendered), structure(&page("word")));
        // A stray `|` would push the second cell out of the table.
        let last_code = Parser::new_ext(&rendered, Options::ENABLE_TABLES).filter(|event| matches!(event, Event::Code(_))).last();
        prop_assert_eq!(last_code, Some(Event::Code("x".into())));
        assert_safe_in_a_log(&rendered);
    }

    #[test]
    fn json_keeps_its_meaning(text in hostile()) {
        let json = render::json(&text);
        assert_safe_in_a_log(&json);
        prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn text_has_only_its_own_colours_at_any_width(text in hostile(), width in 1..130_usize) {
        let colours = regex::Regex::new("\x1b\\[[0-9]+m").unwrap();
        assert_safe_in_a_log(&colours.replace_all(&render::text(&record_saying(&text), width), ""));
    }

    #[test]
    fn markdown_keeps_its_structure(text in hostile()) {
        let markdown = render::markdown(&record_saying(&text));
        assert_safe_in_a_log(&markdown);
        prop_assert_eq!(structure(&markdown), structure(&render::markdown(&record_saying("word"))));
    }

    #[test]
    fn html_gains_no_element_or_attribute(text in hostile()) {
        // Every tag with its attributes' names, less the two that text may bring about.
        let tags = |html: &str| {
            let without_values = regex::Regex::new(r#"="[^"<>]*""#).unwrap().replace_all(html, "");
            let tags = regex::Regex::new("<[^>]*>").unwrap();
            let tags = tags.find_iter(&without_values).map(|tag| tag.as_str().to_owned());
            tags.filter(|tag| !["<code>", "</code>", "<br>"].contains(&tag.as_str())).collect::<Vec<_>>()
        };
        let html = render::html(&record_saying(&text));
        assert_safe_in_a_log(&html);
        prop_assert_eq!(tags(&html), tags(&render::html(&record_saying("word"))));
    }

    #[test]
    fn junit_stays_well_formed(text in hostile()) {
        let elements = |xml: &str| roxmltree::Document::parse(xml).unwrap().descendants().filter(|node| node.is_element()).count();
        let xml = render::junit(&record_saying(&text));
        assert_safe_in_a_log(&xml);
        prop_assert_eq!(elements(&xml), elements(&render::junit(&record_saying("word"))));
    }

    #[test]
    fn sarif_messages_have_no_placeholder_or_link(text in hostile()) {
        let log = render::sarif::files(&record_saying(&text)).remove(0);
        assert_safe_in_a_log(&log);
        let log: Value = serde_json::from_str(&log).unwrap();
        let results = log["runs"][0]["results"].as_array().unwrap();
        prop_assert!(!results.is_empty());
        for result in results {
            let escapes = ["\\\\", "\\[", "\\]", "{{", "}}"];
            let message = result["message"]["text"].as_str().unwrap().to_owned();
            let bare = escapes.iter().fold(message, |message, escape| message.replace(escape, ""));
            prop_assert!(!bare.contains(['[', ']', '{', '}']), "{bare}");
        }
    }
}
