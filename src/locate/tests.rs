use std::path::Path;

use super::definitions::{self, Evidence, Kind};
use super::dependencies::Dependencies;
use super::repository::workflow_path;
use super::sources::Purpose;

/// The line and evidence of the strongest definition of `read_note`.
fn strongest(source: &str) -> Option<(usize, Evidence)> {
    strongest_of("read_note", source)
}

fn strongest_of(operation: &str, source: &str) -> Option<(usize, Evidence)> {
    let (kind, name) = Kind::of(operation);
    let found = definitions::find(kind, source, &[definitions::key(name)].into());
    found.iter().rev().max_by_key(|found| found.evidence).map(|found| (found.line, found.evidence))
}

#[test]
fn registrations_are_found_in_each_language() {
    let cases = [
        ("server.registerTool(\n  \"read_note\",\n  { description: 'x' })", 2),
        ("server.tool('read_note', schema, handler)", 1),
        ("server.addTool({\r\n  name: `read_note`,\r\n})", 2),
        ("@mcp.tool()\nasync def read_note(path: str):", 2),
        ("@mcp.tool\n@logged(level=1)\n# why\ndef read_note():", 4),
        ("@mcp.tool(\n  description=\"Reads (all of) a note's text\",\n)\ndef read_note():", 4),
        ("@tools.reader(\"Read a note\")\ndef read_note():", 2),
        ("@mcp.tool(name=\"read_note\")\ndef reader():", 1),
        ("types.Tool(\n  name=\"read_note\",", 2),
        ("def read_note(): ...\nmcp.add_tool(read_note)", 2),
        ("tool := mcp.NewTool(\"read_note\",", 1),
        ("mcp.AddTool(s, &mcp.Tool{\n\tName: \"read_note\",", 2),
        ("#[tool(description = \"Reads\")]\npub(crate) async fn read_note(&self) {}", 2),
        ("@Tool(description = \"Reads\")\npublic List<String> readNote(String path) {}", 2),
        ("[McpServerTool, Description(\"Reads\")]\npublic static Task<string> ReadNoteAsync(string path)", 2),
        ("[McpServerTool(Name = \"read_note\")]\npublic string Reader()", 1),
    ];
    for (source, line) in cases {
        assert_eq!(strongest(source), Some((line, Evidence::Registration)), "{source}");
    }
}

#[test]
fn weaker_evidence_is_ranked() {
    let cases = [
        (
            "tools = [{\n name: \"read_note\",\n description: \"Reads\" }]\ncase \"read_note\":",
            2,
            Evidence::Declaration,
        ),
        ("const tools = {\n  read_note: {\n    description: 'Reads',\n  },\n}", 2, Evidence::Declaration),
        ("class Tools(str, Enum):\n    READ = \"read_note\"", 2, Evidence::Constant),
        ("class Reader(ToolHandler):\n  def __init__(self): super().__init__(\"read_note\")", 2, Evidence::Constant),
        ("switch (tool) {\n  case \"read_note\":", 2, Evidence::Dispatch),
    ];
    for (source, line, evidence) in cases {
        assert_eq!(strongest(source), Some((line, evidence)), "{source}");
    }
}

#[test]
fn mentions_are_not_definitions() {
    for source in [
        "await client.callTool({ name: \"read_note\", arguments: {} }) // description",
        "// server.tool(\"read_note\", old)",
        "import mcp\ndef read_note(path): ...",
        "@mcp.tool(name=\"other\")\ndef read_note(): ...",
        "@mcp.tool()\ndef other():\n    return read_note()",
        "mcp.Prompt(name=\"read_note\", description=\"x\")",
        "inputSchema: {\n  read_note: { type: 'string', description: 'x' } }",
        "log(\"tool\", \"read_note\")",
        "@tool(\"unclosed",
    ] {
        assert_eq!(strongest(source), None, "{source}");
    }
}

#[test]
fn a_path_says_what_its_file_is_for() {
    let cases = [
        ("src/tools/latest.ts", Purpose::Code),
        ("dist/index.js", Purpose::Built),
        ("tools.json", Purpose::Data),
        ("src/__tests__/tools.ts", Purpose::Test),
        ("src/tools.spec.ts", Purpose::Test),
        ("server_test.go", Purpose::Test),
        ("Notes.Tests/Tools.cs", Purpose::Test),
        ("docs/snippet.py", Purpose::Test),
    ];
    for (path, purpose) in cases {
        assert_eq!(Purpose::of(Path::new(path)), purpose, "{path}");
    }
}

#[test]
fn the_workflow_file_comes_from_its_reference() {
    let path = workflow_path("octo/notes/.github/workflows/ci.yml@refs/heads/a@b");
    assert_eq!(path.as_deref(), Some(".github/workflows/ci.yml"));
    assert_eq!(workflow_path("ci.yml"), None);
}

#[test]
fn prompts_and_resources_are_found_and_not_taken_for_tools() {
    let cases = [
        ("prompt:review", "server.tool('review', x);\nserver.registerPrompt(\n'review', {})", Some(3)),
        ("prompt:review", "@mcp.tool()\ndef review(): ...\n@mcp.prompt()\ndef review(code): ...", Some(4)),
        ("prompt:review", "types.Prompt(\n  name=\"review\",", Some(2)),
        ("prompt:review", "mcp.Tool(name=\"review\", description=\"x\")", None),
        ("resource:notes://{id}", "# notes\n@mcp.resource(\"notes://{id}\")\ndef note(id): ...", Some(2)),
        ("resource:notes://{id}", "server.resource('note',\n  new ResourceTemplate('notes://{id}', {}))", Some(2)),
        ("resource:notes://all", "if (uri === 'notes://all') {}\nreturn [{ uri: 'notes://all' }]", Some(2)),
        ("resource:notes://all", "await client.readResource({ uri: 'notes://all' })", None),
    ];
    for (operation, source, line) in cases {
        assert_eq!(strongest_of(operation, source).map(|(line, _)| line), line, "{source}");
    }
}

#[test]
fn a_dependency_is_known_by_what_its_installer_left() {
    let root = tempfile::tempdir().unwrap();
    let files = [
        ("py312/pyvenv.cfg", ""),
        ("js/.package-lock.json", ""),
        ("libs/notes-1.0.dist-info/METADATA", ""),
        ("app/notes-1.0.dist-info/RECORD", "notes/server.py,sha256=x,1\nsingle.py,,\n"),
        ("package.json", r#"{"dependencies": {"theirs": "^1.0.0", "ours": "file:packages/ours"}}"#),
        ("copies/theirs/package.json", r#"{"name": "theirs"}"#),
        ("packages/ours/package.json", r#"{"name": "ours"}"#),
    ];
    for (path, content) in files.map(|(name, content)| (root.path().join(name), content)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    let mut dependencies = Dependencies::under(root.path());
    let theirs = [
        "py312/lib/notes/server.py",
        "js/notes/index.js",
        "libs/notes/server.py",
        "app/notes/server.py",
        "app/single.py",
        "copies/theirs/index.js",
        "a/node_modules/b/index.js",
    ];
    let ours = ["server.py", "app/main.py", "packages/ours/index.js", "lib/tools.js"];
    for file in theirs.iter().chain(&ours) {
        assert_eq!(dependencies.hold(&root.path().join(file)), theirs.contains(file), "{file}");
    }
}
