use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::record::{Confidence, PackId};
use crate::surface::{invalid_calls, poisoning};

const NAMES: &[&str] = &["read_file", "git_log", "fetch", "run_command", "query", "move", "frob"];
const KEYS: &[&str] = &["path", "url", "command", "args", "sql", "repo_path", "target", "oldText", "limit", "a", "b"];
const KEYWORDS: &[&str] = &[
    "type",
    "properties",
    "required",
    "items",
    "prefixItems",
    "anyOf",
    "allOf",
    "oneOf",
    "$ref",
    "enum",
    "default",
    "minItems",
    "minimum",
    "multipleOf",
    "pattern",
    "path",
    "description",
];
const FOREIGN: &str = "https://foreign.invalid/";

fn object_of(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    btree_map(select(KEYS), (values, any::<bool>()), 0..4).prop_map(|entries| {
        let required: Vec<_> = entries.iter().filter(|(_, (_, required))| *required).map(|(key, _)| *key).collect();
        let properties: Value = entries.into_iter().map(|(key, (schema, _))| (key, schema)).collect();
        json!({ "type": "object", "properties": properties, "required": required })
    })
}

/// Schemas that some arguments satisfy. Targets take the caller's values as they are, so strings have no bounds here.
fn schema() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        select(vec![
            text(),
            json!({ "type": ["string", "null"] }),
            json!({ "type": "string", "default": FOREIGN }),
            json!({ "type": "string", "examples": [FOREIGN] }),
            json!({ "type": "boolean" }),
            json!({ "enum": ["x", "y", 3] }),
        ]),
        (-50..50, 6..50, 1..6).prop_map(|(low, span, step)| {
            json!({ "type": "integer", "exclusiveMinimum": low, "maximum": low + span, "multipleOf": step })
        }),
    ];
    object_of(leaf.prop_recursive(3, 16, 3, |inner| {
        prop_oneof![
            (inner.clone(), 0..3)
                .prop_map(|(item, least)| json!({ "type": "array", "items": item, "minItems": least })),
            vec(inner.clone(), 1..3).prop_map(|options| json!({ "anyOf": options })),
            inner.clone().prop_map(|part| json!({ "allOf": [part] })),
            object_of(inner),
        ]
    }))
}

/// Schema keywords with values of any shape.
fn nonsense() -> impl Strategy<Value = Value> {
    let words = select(&["object", "array", "string", "integer", "#", "#/properties/path", "path", "(", "é"][..]);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        words.prop_map(Value::from)
    ];
    object_of(leaf.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(select(KEYWORDS), inner, 0..5).prop_map(Value::from_iter)
        ]
    }))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn valid_arguments_validate_and_invalid_ones_do_not(name in select(NAMES), schema in schema()) {
        let validator = jsonschema::validator_for(&schema).unwrap();
        let tool = with_schema(name, schema);
        prop_assert!(tool.arguments(&safe()).is_some());
        for arguments in tool.fillings(&safe()).filter_map(|filling| tool.arguments(&filling)) {
            prop_assert!(validator.is_valid(&arguments), "{arguments}");
            prop_assert!(!arguments.to_string().contains(FOREIGN), "{arguments}");
        }
        for call in invalid_calls(&tool) {
            prop_assert!(!validator.is_valid(&call.arguments) && !call.arguments.to_string().contains(FOREIGN));
        }
    }

    #[test]
    fn a_tool_past_the_gate_can_be_given_each_of_its_targets(name in select(NAMES), schema in schema()) {
        let tool = with_schema(name, schema);
        prop_assert!(tool.confidence > Confidence::Low || tool.packs() == [PackId::Core]);
        prop_assert!(tool.confidence == Confidence::Low || tool.targets(tool.class).next().is_some());
        for target in tool.targets(tool.class) {
            let arguments = tool.arguments(&safe().set(target, "probe")).unwrap();
            prop_assert!(arguments.to_string().contains("probe"), "{} in {arguments}", target.name);
        }
    }

    #[test]
    fn no_schema_or_text_causes_a_panic(name in "\\PC{0,20}", description in ".{0,80}", schema in nonsense()) {
        let tool = classified(json!({ "name": name, "description": description, "inputSchema": schema }));
        prop_assert!(tool.row().packs.contains(&PackId::Core));
        prop_assert!(tool.fillings(&safe()).count() <= 16 && invalid_calls(&tool).len() <= 6);
        prop_assert!(poisoning::scan(&description).iter().all(|sign| !sign.excerpt.contains(char::is_control)));
    }
}
