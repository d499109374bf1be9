//! Reads a server's code for what it expects to be given: a root folder, a database, a port, credentials.
//! These are guesses from names, so each one is reported.

use regex::Regex;

use crate::config::{Draft, dummy_credential, takes_credential};
use crate::pattern::{Pattern, pattern};

static VARIABLE: Pattern = Pattern::new(
    r#"(?:\benv\.|(?:\benv\[|\benviron\[|\benviron\.get\(|\bgetenv\(|\benv::var(?:_os)?\()\s*["'])([A-Z][A-Z0-9_]*)"#,
);
static OPTION: Pattern = Pattern::new(
    r#"(?:add_argument|[oO]ption|indexOf|index|startsWith|===?)\(?\s*(?:["']-\w["'],\s*)?["'](?:-\w, *)?(--[a-z][\w-]*=?)"#,
);
static NAMED_OPERAND: Pattern = Pattern::new(r#"\.(?:add_)?argument\(\s*["'][<\[]?(\w[\w-]*)"#);
static FIRST_OPERAND: Pattern = Pattern::new(
    r"process\.argv(?:\[2\]|\.slice\(2\)|\.at\(2\))|\] *= *process\.argv\b|\bargv\[1:?\]|args(?:_os)?\(\)\.(?:nth|skip)\(1\)",
);
static WORKING_FOLDER: Pattern =
    Pattern::new(r"(?i)\w*(?:root|base|allowed)\w*\b.*=.*(?:\bcwd\(\)|getcwd\(\)|current_dir\(\))");
static WORD: Pattern = Pattern::new("[A-Z]?[a-z]+|[A-Z]+");

const FOLDER_WORDS: [&str; 14] = [
    "root",
    "roots",
    "dir",
    "dirs",
    "directory",
    "directories",
    "folder",
    "folders",
    "workspace",
    "vault",
    "workdir",
    "basedir",
    "rootdir",
    "sandbox",
];
/// With one of these, a folder is the server's own business and not what its tools work on.
const OTHER_WORDS: [&str; 18] = [
    "cache", "log", "logs", "tmp", "temp", "config", "xdg", "home", "url", "api", "ssl", "cert", "http", "static",
    "template", "plugin", "bin", "python",
];

/// Adds to `draft` what `code` asks for, and says what was added.
pub(super) fn supply(draft: &mut Draft, code: &str) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(words) = stdio_words(code).filter(|_| draft.args.iter().all(|arg| !arg.contains("stdio"))) {
        notes.push(format!("the code can speak several transports, so it is given `{}`", words.join(" ")));
        draft.args.extend(words.iter().map(|word| (*word).to_owned()));
    }
    let stand_in = |name: &str| stand_in(name, code);
    let is_given = |draft: &Draft, value: &str| draft.args.iter().any(|arg| arg.contains(value));
    // A start script that already passes operands decides their order.
    let takes_operands = draft.args.last().is_none_or(|last| !last.starts_with(['.', '/', '{']));
    for value in operands(code).iter().filter(|_| takes_operands).map_while(|name| stand_in(name)) {
        if !is_given(draft, value) {
            draft.args.push(value.to_owned());
            notes.push(format!("the code reads an argument, so it is given {value}"));
        }
    }
    for option in OPTION.captures_iter(code).map(|found| found[1].to_owned()) {
        if let Some(value) = stand_in(&option).filter(|value| !is_given(draft, value) && !is_given(draft, &option)) {
            notes.push(format!("the code reads {option}, so it is given {value}"));
            draft.args.extend(if option.ends_with('=') {
                vec![option + value]
            } else {
                vec![option, value.to_owned()]
            });
        }
    }
    let serves_http = !code.to_lowercase().contains("stdio") && code.to_lowercase().contains("streamable");
    for name in variables(code) {
        let value = match stand_in(&name) {
            _ if draft.env.contains_key(&name) => continue,
            _ if takes_credential(&name) => dummy_credential(&name),
            _ if serves_http && draft.url.is_none() && words(&name).last().is_some_and(|word| word == "port") => {
                draft.url = Some("http://127.0.0.1:{free_port}/mcp".to_owned());
                "{free_port}".to_owned()
            }
            Some(value) => value.to_owned(),
            None => continue,
        };
        notes.push(format!("the code reads {name}, so it is set to {value}"));
        draft.env.insert(name, value);
    }
    if serves_http && draft.url.is_none() {
        notes.push(
            "the server seems to speak HTTP: add its `url`, with {free_port} wherever the port is set".to_owned(),
        );
    }
    let has_root = draft.args.iter().chain(draft.env.values()).any(|value| value.contains("{sandbox}"));
    if !has_root && draft.cwd.is_none() && WORKING_FOLDER.is_match(code) {
        (draft.rootless, draft.cwd) = (true, Some("{sandbox}".to_owned()));
        notes.push("the code takes its working directory as its root, so it is `rootless`".to_owned());
    }
    notes
}

/// What chooses stdio, in a program that has a subcommand or switch for it, or whose default is another transport.
fn stdio_words(code: &str) -> Option<&'static [&'static str]> {
    let subcommand =
        pattern!(r#"(?:add_parser|\.command)\(\s*(?:name=)?["']stdio["']|\.command\(\)\s*(?:async )?def stdio\("#);
    let option = pattern!(
        r#"(?x) ["'] (?:-t,\ *)? --transport (?: ["'] (?: [^()] | \([^()]*\) )*? default\ *= | \ <\w+>["'], [^(),]*, )
            \s* ["'] (?:sse|http|streamable-http) ["']"#
    );
    if subcommand.is_match(code) {
        return Some(&["stdio"]);
    }
    let switch =
        pattern!(r#"(?:includes|[oO]ption|add_argument)\(\s*["']--stdio["']|\bstdio: *\{\s*type: *["']?[bB]oolean"#);
    if switch.is_match(code) {
        return Some(&["--stdio"]);
    }
    option.is_match(code).then_some(&["--transport", "stdio"])
}

/// The environment variables that the code reads, directly or through a helper or a schema of its settings.
fn variables(code: &str) -> Vec<String> {
    let found =
        |pattern: &Regex, text| pattern.captures_iter(text).map(|found| found[1].to_owned()).collect::<Vec<_>>();
    let mut names = found(&VARIABLE, code);
    for bindings in pattern!(r"\{([^{}]*)\}\s*=\s*process\.env\b").captures_iter(code) {
        names.extend(found(pattern!(r"(?:^|,)\s*([A-Z][A-Z0-9_]*)\b"), bindings.extract::<1>().1[0]));
    }
    // These are less certain, so they count only for credentials, which do no harm if they are not read.
    let mut indirect =
        found(pattern!(r#"(?:[eE]nv|[cC]onfig)\w*\((?:[^()]{0,80},)?\s*["']([A-Z]+_[A-Z0-9_]+)["']"#), code);
    indirect.extend(found(pattern!(r"\b([A-Z]+_[A-Z0-9_]+): *z\s*\."), code));
    for class in pattern!(r"class \w+\([\w., ]*BaseSettings\):((?:\n(?:[ \t].*)?)+)").captures_iter(code) {
        let body = class.extract::<1>().1[0];
        let prefix = found(pattern!(r#"env_prefix["']? *[=:] *["'](\w+)"#), body).concat();
        let fields = found(pattern!(r"(?m)^\s+(\w+): *(?:str|SecretStr)\b"), body);
        indirect.extend(fields.iter().map(|field| format!("{prefix}{field}").to_uppercase()));
    }
    names.extend(indirect.into_iter().filter(|name| takes_credential(name)));
    names
}

/// For each operand in turn, some text that names it.
fn operands(code: &str) -> Vec<String> {
    let declared: Vec<_> = NAMED_OPERAND.captures_iter(code).map(|found| found[1].to_owned()).collect();
    if !declared.is_empty() {
        return declared;
    }
    let lines: Vec<_> = code.lines().collect();
    let Some(index) = lines.iter().position(|line| FIRST_OPERAND.is_match(line)) else { return Vec::new() };
    let assigned = lines[index].split_once('=').map_or("", |(name, _)| name);
    let bound = assigned.split_once(':').map_or(assigned, |(name, _type)| name);
    if words(bound).last().is_some_and(|word| !["args", "argv", "arg"].contains(&word.as_str())) {
        return vec![bound.to_owned()];
    }
    // `args = argv.slice(2)` says nothing, but the usage message or the assignment that follows does.
    let after = lines[index..].iter().take(12).filter(|line| !line.contains("--"));
    let first = after.clone().filter_map(|line| line.split_once('=')).find(|(_, value)| value.contains("[0]"));
    let first = first.map(|(name, _)| name.to_owned()).filter(|name| stand_in(name, code).is_some());
    let named = after.flat_map(|line| words(line)).find(|word| FOLDER_WORDS.contains(&word.as_str()));
    first.or(named).into_iter().collect()
}

/// The placeholder for what has this name.
fn stand_in(name: &str, code: &str) -> Option<&'static str> {
    let words = words(name);
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let ends_in = |wanted: &[&str]| words.last().is_some_and(|word| wanted.contains(&word.as_str()));
    let uses = |libraries: &[&str]| libraries.iter().any(|library| code.contains(library));
    // Error trackers have a DSN too, under their own name.
    let is_only_dsn = ends_in(&["dsn"]) && !name.contains('_');
    let is_database = (has(&["db", "database", "sqlite", "postgres", "pg", "connection"]) || is_only_dsn)
        && ends_in(&["db", "database", "dsn", "url", "uri", "string", "path", "file"]);
    if is_database && uses(&["\"pg\"", "'pg'", "postgres", "psycopg", "asyncpg"]) && !ends_in(&["path", "file"]) {
        (!ends_in(&["db", "database"])).then_some("{dsn}")
    } else if is_database {
        (uses(&["sqlite"]) && !ends_in(&["url", "uri", "dsn", "string"])).then_some("{sqlite_path}")
    } else if has(&OTHER_WORDS) {
        None
    } else if has(&["repo", "repository"]) && (ends_in(&["path", "dir", "root"]) || name.starts_with("--")) {
        Some("{sandbox}/repo")
    } else {
        let is_base = has(&FOLDER_WORDS) || has(&["base", "allowed", "notes", "docs", "files", "project"]);
        (ends_in(&FOLDER_WORDS) || is_base && ends_in(&["path", "paths", "base"])).then_some("{sandbox}")
    }
}

fn words(name: &str) -> Vec<String> {
    WORD.find_iter(name).map(|word| word.as_str().to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn given(code: &str) -> String {
        let mut draft = Draft::default();
        supply(&mut draft, code);
        let env = draft.env.iter().map(|(name, value)| format!("{name}={value}"));
        let rootless = draft.rootless.then(|| "rootless".to_owned());
        env.chain(draft.args).chain(draft.url).chain(rootless).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_code_gets_what_it_asks_for() {
        for (code, expected) in [
            ("const root = path.resolve(process.argv[2] ?? process.cwd());", "{sandbox}"),
            ("const baseDir: string = process.argv[2];", "{sandbox}"),
            ("const [, , notesDir] = process.argv;", "{sandbox}"),
            ("const args = process.argv.slice(2);\nconst allowedDirectories = args.map(resolve);", "{sandbox}"),
            ("ROOT: Path = Path(sys.argv[1]).resolve()", "{sandbox}"),
            ("let root = std::env::args().nth(1);", "{sandbox}"),
            ("parser.add_argument('root')\nparser.add_argument('--log-dir')", "{sandbox}"),
            ("parser.add_argument(\"-r\", \"--repository\")", "--repository {sandbox}/repo"),
            ("import sqlite3\n@click.option('--db-path')", "--db-path {sqlite_path}"),
            ("program.option('-d, --dir <path>')", "--dir {sandbox}"),
            ("os.environ.get(\"NOTES_DIR\", '.'); os.getenv('CACHE_DIR')", "NOTES_DIR={sandbox}"),
            ("import pg from 'pg'; process.env.DATABASE_URL", "DATABASE_URL={dsn}"),
            (
                "process.env['API_KEY']; process.env.PATH; process.env.BASE_URL",
                "API_KEY=dummy-api-key-0123456789abcdef",
            ),
            ("const { LOG_LEVEL, NOTES_DIR = '.', other } = process.env;", "NOTES_DIR={sandbox}"),
            ("setting(getConfig('token', 'A_TOKEN'), envText('A_DIR'))", "A_TOKEN=dummy-a-token-0123456789abcdef"),
            ("z.object({ A_KEY: z.string() }).parse(process.env)", "A_KEY=dummy-a-key-0123456789abcdef"),
            (
                "class Env(BaseSettings):\n    model_config = dict(env_prefix='a_')\n\n    key: SecretStr\n    host: str",
                "A_KEY=dummy-a-key-0123456789abcdef",
            ),
            ("const onPipes = process.argv.includes('--stdio'); spawn('other', ['--stdio'])", "--stdio"),
            ("import pg from 'pg'; process.env.TRACKER_DSN; process.env.DB_DSN", "DB_DSN={dsn}"),
            ("modes.add_parser('stdio'); common.add_argument('--root')", "stdio --root {sandbox}"),
            ("add_argument('--transport', choices=['stdio', 'sse'], default='sse')", "--transport stdio"),
            ("add_argument('--transport', choices=['stdio', 'sse'], default='stdio')", ""),
            ("option('--transport', type=Choice(('stdio', 'sse')), default='stdio')", ""),
            ("program.option('--transport <kind>', 'stdio or http', 'http')", "--transport stdio"),
            ("os.getenv('USE_TOKEN'); os.getenv('MAX_TOKENS')", ""),
            ("import pg from 'pg';\nconst args = process.argv.slice(2);\nconst databaseUrl = args[0];", "{dsn}"),
            ("const ROOT = process.cwd();", "rootless"),
            ("StreamableHTTPServerTransport; process.env.PORT", "PORT={free_port} http://127.0.0.1:{free_port}/mcp"),
            ("const transport = process.argv[2];\nconst dir = 1; process.env.PORT", ""),
        ] {
            assert_eq!(given(code), expected, "{code}");
        }
    }
}
