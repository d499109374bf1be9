//! `sealmark classify`.

use std::fs;
use std::process::Output;

use serde_json::{Value, json};

use crate::support::{list, sealmark, server};

fn tool(name: &str, parameter: &str) -> Value {
    let schema =
        json!({ "type": "object", "properties": { parameter: { "type": "string" } }, "required": [parameter] });
    json!({ "name": name, "inputSchema": schema })
}

fn listing() -> Value {
    json!({ "tools": [tool("read_file", "path"), tool("echo", "message"), tool("delete_cluster", "id")] })
}

/// Classifies a saved catalog in a folder that also holds a config with these `tools` settings.
fn classify(catalog: &str, settings: &str, flags: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tools.json"), catalog).unwrap();
    fs::write(folder.path().join("sealmark.yaml"), format!("server: {{ command: unused }}\ntools: {settings}\n"))
        .unwrap();
    sealmark(folder.path()).args(["classify", "--catalog", "tools.json"]).args(flags).output().unwrap()
}

fn rows(output: &Output) -> Vec<Value> {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["classification"].as_array().unwrap().clone()
}

#[test]
fn a_catalog_is_read_however_it_was_saved() {
    let reply = json!({ "jsonrpc": "2.0", "id": 1, "result": listing() });
    for catalog in [listing().to_string(), reply.to_string(), format!("\u{feff}{:#}\r\n", listing()["tools"])] {
        let rows = rows(&classify(&catalog, "{}", &["--json"]));
        assert_eq!([&rows[0]["class"], &rows[0]["confidence"], &rows[0]["risk"]], ["path", "high", "LOW"]);
        assert_eq!(rows[0]["packs"], json!(["fs", "effects", "core"]));
        assert_eq!([&rows[2]["class"], &rows[2]["risk"]], ["text", "CRITICAL"]);
    }
}

#[test]
fn the_text_lists_uncovered_tools_riskiest_first() {
    let text = String::from_utf8(classify(&listing().to_string(), "{}", &[]).stdout).unwrap();
    let (classes, uncovered) = text.split_once("Not covered").unwrap();
    assert!(classes.contains("read_file") && !uncovered.contains("read_file"), "{text}");
    assert!(uncovered.find("delete_cluster").unwrap() < uncovered.find("echo").unwrap(), "{text}");
}

#[test]
fn a_bad_entry_hides_no_other_tool() {
    let catalog = json!([7, { "name": "bare", "inputSchema": null }, tool("fetch", "url")]);
    let output = classify(&catalog.to_string(), "{}", &["--json"]);
    assert_eq!(rows(&output).iter().map(|row| &row["class"]).collect::<Vec<_>>(), ["opaque", "url"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("skipped tool 1: it is not an object"));
}

#[test]
fn a_named_config_applies_to_a_catalog() {
    let settings = r#"{ overrides: { echo: { class: url } }, exclude: ["delete_*"] }"#;
    let rows = rows(&classify(&listing().to_string(), settings, &["--json", "--config", "sealmark.yaml"]));
    assert_eq!([&rows[1]["class"], &rows[1]["confidence"]], ["url", "explicit"]);
    assert_eq!(rows[2]["excluded"], true);
}

#[test]
fn bad_input_is_a_usage_error_that_names_the_cause() {
    let wrong_parameter = "{ overrides: { echo: { class: url, params: { url: target } } } }";
    let cases = [
        ("{\"tools\": [".to_owned(), "{}", "tools.json: not JSON"),
        ("{\"prompts\": []}".to_owned(), "{}", "expected a tools/list result"),
        (listing().to_string(), wrong_parameter, "has no parameter \"target\". Its parameters: message"),
    ];
    for (catalog, settings, message) in cases {
        let output = classify(&catalog, settings, &["--config", "sealmark.yaml"]);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(message), "{said}");
    }
}

#[test]
fn running_servers_are_classified_and_one_that_fails_hides_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let config = json!({ "servers": { "broken": { "command": "false" }, "files": server("fs sound {sandbox}") } });
    fs::write(folder.path().join("sealmark.yaml"), config.to_string()).unwrap();
    let output = sealmark(folder.path()).args(["classify", "--json"]).output().unwrap();
    let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
    let row = list(&printed["classification"]).find(|row| row["tool"] == "read_file").unwrap();
    assert_eq!([&row["server"], &row["class"]], ["files", "path"]);
    assert_eq!(output.status.code(), Some(4));
    assert!(String::from_utf8_lossy(&output.stderr).contains("error: broken:"));
}
