use super::*;
use crate::record::Class::{Command, Git, Opaque, Path, Sql, Text, Url};
use crate::record::Confidence::{High, Low, Medium};
use crate::record::{PackId, Risk};
use crate::surface::{Direction, Expects, Target, Verb};

#[test]
fn class_and_confidence_follow_names_and_hints() {
    let cases = [
        ("read_file(path)", "", Path, High),
        ("frob(file_path)", "", Path, Medium),
        ("frob(filePath)", "", Path, Medium),
        ("frob(FILEPATH)", "", Path, Medium),
        ("frob(dest)", "", Path, Medium),
        ("frob(end_point)", "", Url, Medium),
        ("frob(apiEndPoint)", "", Url, Medium),
        ("save_note(path, text)", "", Path, High),
        ("move_file(source, destination)", "", Path, High),
        ("read_file(name)", "", Path, Medium),
        ("frob(target)", "Opens the file.", Path, Medium),
        ("frob(doc: Absolute path to the document)", "", Path, Medium),
        ("frob(target)", "", Text, Low),
        ("directions(origin, destination)", "", Text, Low),
        ("get_user(profile)", "", Text, Low),
        ("extract(json_path)", "", Text, Low),
        ("call_api(method, path)", "", Text, Low),
        ("get_file(owner, repo, path)", "", Text, Low),
        ("get_file(project_id, file_path)", "", Text, Low),
        ("upload(bucket, file: Local file to upload)", "", Path, High),
        ("upload_asset(project_id, file_path)", "", Path, High),
        ("upload_attachment(recordId, file: Base64 content, filename)", "", Text, Low),
        ("crawl(url, includePaths[]?)", "", Url, High),
        ("navigate(url, initScript?)", "", Url, High),
        ("click(target: Element reference)", "Click on a web page", Text, Low),
        ("install(repo: Chart repository URL (not a local path))", "", Text, Low),
        ("git_status(repo_path)", "", Git, High),
        ("gitLog(directory?)", "", Git, High),
        ("status(path: Path to the git repository)", "", Git, Medium),
        ("frob(repository)", "", Git, Medium),
        ("list_issues(owner, repository)", "", Text, Low),
        ("list_tags(repo)", "", Text, Low),
        ("digit_count(path)", "", Path, Medium),
        ("fetch(url)", "", Url, High),
        ("frob(endpoint)", "", Url, Medium),
        ("frob(imageURLs[])", "", Url, Medium),
        ("fetch_page(target)", "", Url, Medium),
        ("create_page(title, icon_url?)", "", Text, Low),
        ("run_command(command)", "", Command, High),
        ("frob(cmd)", "", Command, Medium),
        ("frob(args[])", "", Command, Medium),
        ("evaluate(script)", "Execute JavaScript in the page", Command, Medium),
        ("query(sql)", "", Sql, High),
        ("frob(sql_query)", "", Sql, Medium),
        ("frob(statement)", "Runs SQL.", Sql, Medium),
        ("read_query(query: SELECT statement to run)", "", Sql, High),
        ("execute(command: The SQL command to run)", "", Sql, Medium),
        ("web_search(query)", "Search the web", Text, Low),
        ("search_docs(query)", "Search the PostgreSQL manual", Text, Low),
        ("ask(query: A question in natural language)", "Turns it into SQL", Text, Low),
        ("echo(message)", "", Text, Low),
        ("ping()", "", Opaque, Low),
        ("upload_file(path, host)", "", Opaque, Low),
    ];
    for (signature, description, class, confidence) in cases {
        let tool = classified(definition(signature, description));
        assert_eq!((tool.class, tool.confidence), (class, confidence), "{signature}: {}", tool.reason);
    }
}

#[test]
fn among_tools_of_a_hosted_service_a_bare_path_is_hosted_too() {
    let mut definitions = vec![definition("get_issue(project_id)", ""); 5];
    definitions.extend([definition("create_group(path)", ""), definition("read(path)", "Reads a file")]);
    let tools = definitions.into_iter().map(|definition| Tool::read(definition).unwrap()).collect();
    let tools = classify(tools, &ToolSettings::default(), &[]).unwrap();
    assert_eq!([tools[5].class, tools[6].class], [Text, Path]);
}

#[test]
fn only_strings_count() {
    let tool = with_properties("read_file", json!({ "path": { "enum": ["a"] }, "file": { "type": "integer" } }), &[]);
    assert_eq!(tool.class, Opaque);
    assert!(tool.not_covered().unwrap().hint.contains("probes:"));
    assert_eq!(with_properties("frob", json!({ "data": { "type": "string", "format": "uri" } }), &[]).class, Url);
    assert_eq!(with_schema("frob", Value::Null).class, Opaque);
}

#[test]
fn a_destructive_hint_lowers_path_and_git_tools_one_step() {
    let cases =
        [("write_file(path)", Medium), ("frob(path)", Low), ("git_reset(repo_path)", Medium), ("fetch(url)", High)];
    for (signature, confidence) in cases {
        let mut definition = definition(signature, "");
        definition["annotations"] = json!({ "destructiveHint": true });
        let tool = classified(definition);
        assert_eq!(tool.confidence, confidence, "{signature}");
        assert_eq!(tool.row().reason.contains("destructiveHint"), tool.class != Url);
    }
}

#[test]
fn the_gate_follows_class_and_confidence() {
    use PackId::{Core, Db, Effects, Exec, Fs, Net, Sqlite};
    let cases: [(&str, &[PackId], bool); 9] = [
        ("query(sql)", &[Db, Sqlite, Core], true),
        ("read_file(path)", &[Fs, Effects, Core], true),
        ("git_add(repo_path, files[])", &[PackId::Git, Effects, Core], true),
        ("download(url, path)", &[Fs, Net, Effects, Core], true),
        ("run_command(command)", &[Exec, Core], true),
        ("run_command(command, cwd?)", &[Exec, Core], false),
        ("frob(command, url)", &[Core], false),
        ("query(sql, db_path)", &[Db, Sqlite, Core], false),
        ("echo(message)", &[Core], false),
    ];
    for (signature, packs, covered) in cases {
        let tool = tool(signature);
        assert_eq!((&*tool.packs(), tool.not_covered().is_none()), (packs, covered), "{signature}");
    }
    assert!(tool("download(url, path)").row().reason.ends_with("secondary: url (probed by net)"));
}

#[test]
fn a_hint_proposes_an_override_only_for_what_resembles_a_target() {
    let hint = |tool: Operation| tool.not_covered().unwrap().hint;
    assert!(hint(tool("frob(json_path)")).ends_with("{ frob: { class: path, params: { path: json_path } } } }"));
    let plain = hint(tool("open_nodes(names[])"));
    assert!(plain.contains(r#"probes: [{ tool: open_nodes, args: { names: ["sealmark"] } }]"#), "{plain}");
    assert!(!plain.contains("overrides"), "{plain}");
    assert!(tool("frob(path)").probe_hint().contains("{ path: VALUE }"));
    let variable = with_properties("frob", json!({ "a": { "type": "string", "default": "${TOKEN}" } }), &["a"]);
    assert!(variable.probe_hint().contains(r#"{ a: "$${TOKEN}" }"#));
}

#[test]
fn each_target_has_its_part() {
    let path = |direction, expects| Some(Target::Path { direction, expects });
    let cases = [
        ("move_file(source, destination)", "source", path(Direction::Source, Expects::File)),
        ("copy(path, target_path)", "path", path(Direction::Source, Expects::Unknown)),
        ("copy(path, target_path)", "target_path", path(Direction::Destination, Expects::Unknown)),
        ("search_files(path, pattern)", "path", path(Direction::Plain, Expects::Directory)),
        ("convert(input_file, output_dir)", "output_dir", path(Direction::Destination, Expects::Directory)),
        ("git_blame(path?, filePath)", "path", Some(Target::Repository)),
        ("git_blame(path?, filePath)", "filePath", Some(Target::RepositoryFile)),
        ("git_log(repo_path, path?)", "path", Some(Target::RepositoryFile)),
        ("git_diff(repo_path, target)", "target", None),
        ("run(program, args[], cwd?)", "program", Some(Target::Command)),
        ("run(program, args[], cwd?)", "args", Some(Target::Arguments)),
        ("run(program, args[], cwd?)", "cwd", Some(Target::WorkingDirectory)),
        ("run(commands[])", "commands", Some(Target::CommandLines)),
    ];
    for (signature, name, target) in cases {
        assert_eq!(slot(&tool(signature), name).target, target, "{signature} {name}");
    }
}

#[test]
fn the_name_gives_a_verb_and_a_risk() {
    let cases = [
        ("read_text_file", Verb::Read, Risk::Low),
        ("getFileInfo", Verb::Stat, Risk::Low),
        ("directory_tree", Verb::List, Risk::Low),
        ("list_commits", Verb::List, Risk::Low),
        ("search_users", Verb::Search, Risk::Medium),
        ("find_and_replace", Verb::Edit, Risk::High),
        ("get_or_create_note", Verb::Write, Risk::High),
        ("create_directory", Verb::Mkdir, Risk::High),
        ("set_status", Verb::Other, Risk::High),
        ("git_fetch", Verb::Other, Risk::Medium),
        ("remove_file", Verb::Delete, Risk::Critical),
        ("UNDELETE", Verb::Other, Risk::Critical),
        ("create_admin", Verb::Write, Risk::Critical),
        ("list_skills", Verb::List, Risk::Low),
    ];
    for (name, verb, risk) in cases {
        let tool = tool(&format!("{name}()"));
        assert_eq!((tool.tool.verb(), tool.risk), (verb, risk), "{name}");
    }
}

#[test]
fn extensions_come_from_what_the_tool_mentions() {
    let tool = classified(definition("read(path: A .rst or *.adoc file)", "Reads Markdown, e.g. notes.txt. Fast."));
    assert_eq!(tool.tool.extensions(), ["rst", "adoc", "txt", "md"]);
}
