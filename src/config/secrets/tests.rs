use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn knowing(values: &[&str]) -> Secrets {
    let mut secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets
}

#[test]
fn only_values_of_eight_characters_are_secrets() {
    assert_eq!(knowing(&["1234567", "abcdefgh"]).redact("1234567 abcdefgh"), "1234567 [redacted]");
}

#[test]
fn overlapping_secrets_leave_nothing_of_either() {
    let secrets = knowing(&["aaaabbbb", "bbbbcccc", "aaaabbbb-longer"]);
    assert_eq!(secrets.redact("<aaaabbbbcccc> <aaaabbbb-longer>"), "<[redacted]> <[redacted]>");
}

#[test]
fn a_secret_added_after_use_counts() {
    let mut secrets = knowing(&["first-secret"]);
    assert_eq!(secrets.redact("second-secret"), "second-secret");
    secrets.add("second-secret\nits-next-line\n");
    assert_eq!(secrets.redact("second-secret | its-next-line"), "[redacted] | [redacted]");
}

#[test]
fn a_secret_is_found_beside_and_among_escapes() {
    let secrets = knowing(&["new-secret", "41%41é😀\\tail"]);
    assert_eq!(secrets.redact(r"C:\new-secret 100%41%41é😀\tail"), r"C:\[redacted] 100%[redacted]");
    assert_eq!(secrets.redact(r"\n41%41\u00E9\\ud83d\\ude00\\tail\n new\-secret"), r"\n[redacted]\n [redacted]");
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_spelling_is_replaced_whole(secret in r#"[a-z][!-~ é😀]{6,20}[a-z]"#, before in "[a-z:]{0,5}") {
        let secrets = knowing(&[&secret]);
        let json = |text: &str| {
            let quoted = serde_json::to_string(text).unwrap();
            quoted[1..quoted.len() - 1].to_owned()
        };
        for spelling in [
            secret.clone(),
            json(&secret),
            json(&json(&secret)),
            utf8_percent_encode(&secret, NON_ALPHANUMERIC).to_string(),
            url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            STANDARD.encode(&secret),
        ] {
            prop_assert_eq!(secrets.redact(&format!("« {spelling} »")), "« [redacted] »");
        }
        let inside = secrets.redact(&URL_SAFE_NO_PAD.encode(format!("{before}{secret}!")));
        prop_assert!(inside.contains(REDACTED) && inside.len() <= REDACTED.len() + 12, "{}", inside);
    }

    #[test]
    fn other_text_is_left_alone(text in r"\PC{0,60}") {
        prop_assert_eq!(knowing(&["not/in the+text"]).redact(&text), text);
    }
}
