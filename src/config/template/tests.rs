use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn parse(text: &str) -> Result<Template, String> {
    let mut lookup = |name: &str| match name {
        "SET" => Some("{sandbox} ${SET}".to_owned()),
        "EMPTY" => Some(String::new()),
        "SEALMARK_INPUT_API_KEY" => Some("typed".to_owned()),
        _ => None,
    };
    Template::parse(text, &mut lookup).map_err(|problem| format!("{problem}; {}", problem.help.as_deref().unwrap()))
}

fn filled(text: &str) -> String {
    parse(text).unwrap().fill(&|placeholder| Some(format!("<{placeholder:?}>")))
}

#[test]
fn placeholders_variables_and_escapes_are_read() {
    for (text, expected) in [
        ("{sandbox}/a:{free_port}", "<Sandbox>/a:<FreePort>"),
        ("${SET}", "{sandbox} ${SET}"),
        ("${env:SET}", "{sandbox} ${SET}"),
        ("a${EMPTY}b", "ab"),
        ("${EMPTY:-x}${UNSET:-}", "x"),
        ("${UNSET:-{sandbox}/db}", "<Sandbox>/db"),
        ("${UNSET:-${EMPTY:-inner}}", "inner"),
        ("${workspaceFolder}${/}a", "<Workspace>/a"),
        ("${input:api-key}", "typed"),
        ("$${SET} $${sandbox} $SET $$", "${SET} ${sandbox} $SET $$"),
        ("{{sandbox}} {{sandbx}} {{name}}", "{sandbox} {sandbx} {{name}}"),
        (r#"{"a":{"port":{free_port}}}"#, r#"{"a":{"port":<FreePort>}}"#),
        ("{} {id} {sort} {users} { port } a{2}", "{} {id} {sort} {users} { port } a{2}"),
    ] {
        assert_eq!(filled(text), expected, "{text}");
    }
}

#[test]
fn slips_name_what_was_meant() {
    for (text, expected) in [
        ("{sandbx}", "`{sandbox}`"),
        ("{SANDBOX}", "`{sandbox}`"),
        ("{ sandbox }", "`{sandbox}`"),
        ("{sandbox_dir}", "`{sandbox}`"),
        ("{sandbox-home}", "`{sandbox_home}`"),
        ("{freePort}", "`{free_port}`"),
        ("{dns}", "`{dsn}`"),
        ("${sandbox}", "with no `$`"),
        ("${UNSET}", "`UNSET` is not set"),
        ("${input:token}", "SEALMARK_INPUT_TOKEN"),
        ("${UNSET", "`$${`"),
        ("${a.b}", "`$${`"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn a_path_is_mentioned_only_as_a_whole_name() {
    let mentions = |text| parse(text).unwrap().mentions_path(Placeholder::Sandbox, "repo");
    assert!(mentions("--repository={sandbox}/repo") && mentions("{sandbox}/repo/.git"));
    assert!(!mentions("{sandbox}/reports") && !mentions("{{sandbox}}/repo") && !mentions("{workspace}/repo"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_value_of_a_variable_is_never_read_again(value in r"(\{sandbox\}|\$\{A\}|\{sandbx\}|\PC){1,8}") {
        let template = Template::parse("{dsn}${A}", &mut |_| Some(value.clone())).unwrap();
        prop_assert_eq!(template.fill(&|_| Some("{port}".to_owned())), format!("{{port}}{value}"));
    }

    #[test]
    fn escaped_text_comes_back_as_it_was(text in r"(\$|\{A\}|\{|\}|:-|x|\{sandbo?x\}){0,10}") {
        prop_assert_eq!(parse(&Template::escape(&text)).unwrap().unfilled(), text);
    }

    #[test]
    fn each_placeholder_is_filled_where_it_stands(pieces in prop::collection::vec((r#"[^${}]{0,6}"#, 0..NAMES.len()), 0..6)) {
        let join = |show: fn(Placeholder) -> String| -> String {
            pieces.iter().map(|(text, index)| format!("{text}{}", show(NAMES[*index].0))).collect()
        };
        prop_assert_eq!(filled(&join(|slot| slot.to_string())), join(|slot| format!("<{slot:?}>")));
    }

    #[test]
    fn text_without_variables_or_escapes_is_kept_or_refused(text in r"([{} é:-]|sandbox|port|x){0,12}") {
        if let Ok(template) = parse(&text) && !text.contains("{{") {
            prop_assert_eq!(template.unfilled(), text);
        }
    }
}
