//! Finds the real folders and databases that a command was given, where a scan wants a placeholder.

use std::path::Path;

use crate::pattern::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RealTarget {
    Folder,
    Repository,
    Sqlite,
    Postgres,
    /// A file that the server keeps its data in.
    DataFile,
    /// A folder that is mounted into a container.
    Mount,
    /// A database for which there is no stand-in.
    OtherDatabase,
}

const OTHER_DATABASES: [&str; 8] =
    ["mysql", "mariadb", "mongodb", "mongodb+srv", "redis", "rediss", "sqlserver", "mssql"];
/// Programs that take the server's own code, which may be a folder, as their first operand.
const LAUNCHERS: [&str; 14] =
    ["node", "npx", "npm", "pnpm", "yarn", "bun", "bunx", "deno", "tsx", "uv", "uvx", "python", "python3", "go"];
const LAUNCHER_WORDS: [&str; 5] = ["run", "exec", "dlx", "tool", "tsx"];
/// Options by which a launcher finds code, not data.
const CODE_OPTIONS: [&str; 12] = [
    "--directory",
    "--project",
    "--prefix",
    "--from",
    "--with",
    "--with-editable",
    "--python",
    "--package",
    "--manifest-path",
    "--cwd",
    "-C",
    "-cp",
];

/// The host's side of `-v HOST:INSIDE` or `--mount src=HOST,dst=INSIDE`.
static MOUNT: Pattern =
    Pattern::new(r"(?<before>^|\b(?:src|source)=)(?:[/~.]|[A-Z]:[/\\]|\{workspace\}|\$\{[\w:]+\})[^:,]*");

impl RealTarget {
    /// The arguments that are targets, by index. An argument such as `--root=/data` counts by its value.
    pub(crate) fn in_args(command: &str, args: &[String], workspace: &Path) -> Vec<(usize, Self)> {
        let program = command.rsplit('/').next().unwrap_or_default();
        let mut before_code = LAUNCHERS.contains(&program) || ["cargo", "dotnet", "java"].contains(&program);
        let mut targets = Vec::new();
        for (index, arg) in args.iter().enumerate() {
            let previous = args[..index].last().filter(|previous| previous.starts_with('-') && !previous.contains('='));
            let (option, value) = match arg.split_once('=') {
                Some(pair) if arg.starts_with('-') => pair,
                _ if arg.starts_with('-') => {
                    before_code &= arg != "--";
                    continue;
                }
                _ => (previous.map_or("", String::as_str), arg.as_str()),
            };
            if ["docker", "podman"].contains(&program) {
                // Any other path is inside the container.
                let is_mount = ["-v", "--volume", "--mount"].contains(&option) && MOUNT.is_match(value);
                let database = Self::of(option, value, workspace).filter(|_| value.contains("://"));
                targets.extend(is_mount.then_some(Self::Mount).or(database).map(|target| (index, target)));
            } else if before_code {
                before_code = arg.starts_with('-') || CODE_OPTIONS.contains(&option) || LAUNCHER_WORDS.contains(&value);
            } else if let Some(target) = Self::of(option, value, workspace) {
                targets.push((index, target));
            }
        }
        targets
    }

    pub(crate) fn in_variable(name: &str, value: &str, workspace: &Path) -> Option<Self> {
        let finds_code =
            ["PATH", "PYTHONPATH", "NODE_PATH", "CLASSPATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "JAVA_HOME"];
        let is_route = ["PREFIX", "ENDPOINT", "ROUTE", "URL_PATH", "HTTP_PATH"].iter().any(|end| name.ends_with(end));
        if finds_code.contains(&name) || is_route || name.starts_with("SSL_") || super::is_credential_name(name) {
            return None;
        }
        Self::of(name, value, workspace)
    }

    /// `name` is the option or variable that has the value, if any.
    fn of(name: &str, value: &str, workspace: &Path) -> Option<Self> {
        let name = name.to_lowercase();
        if value.contains('{') {
            return None;
        }
        if let Some((scheme, _)) = value.split_once("://") {
            return match scheme {
                "postgres" | "postgresql" => Some(Self::Postgres),
                "sqlite" | "sqlite3" => Some(Self::Sqlite),
                _ => OTHER_DATABASES.contains(&scheme).then_some(Self::OtherDatabase),
            };
        }
        let path = workspace.join(value);
        let extension = path.extension().and_then(|extension| extension.to_str());
        let is_rooted =
            value.starts_with(['/', '~']) || value.get(1..3).is_some_and(|drive| [":\\", ":/"].contains(&drive));
        let named_as_place = ["dir", "root", "folder", "path", "repo"].iter().any(|word| name.contains(word));
        let is_path = is_rooted || value.starts_with('.') || named_as_place && value.contains('/');
        // A bare word such as `test` may be a subcommand that shares its name with a folder.
        let is_folder = path.is_dir() && !value.is_empty() && (is_path || named_as_place || value.contains('/'));
        let is_route = ["endpoint", "prefix", "route"].iter().any(|word| name.contains(word));
        match extension {
            Some("db" | "sqlite" | "sqlite3") => Some(Self::Sqlite),
            Some(_) if !is_folder => {
                let holds_data = ["memory", "data", "store", "storage", "log"].iter().any(|word| name.contains(word));
                (is_path && holds_data).then_some(Self::DataFile)
            }
            _ if is_route || !(is_folder || is_path && !path.exists()) => None,
            _ if name.contains("repo") && !name.contains("report") => Some(Self::Repository),
            _ => Some(Self::Folder),
        }
    }

    /// What to write in place of `value`.
    pub(crate) fn stand_in(self, value: &str) -> Option<String> {
        Some(match self {
            Self::Folder => "{sandbox}".to_owned(),
            Self::Repository => "{sandbox}/repo".to_owned(),
            Self::Sqlite if value.contains("://") => "sqlite:///{sqlite_path}".to_owned(),
            Self::Sqlite => "{sqlite_path}".to_owned(),
            Self::Postgres => "{dsn}".to_owned(),
            Self::DataFile => format!("{{sandbox_home}}/{}", value.rsplit(['/', '\\']).next().unwrap_or_default()),
            Self::Mount => MOUNT.replace(value, "${before}{sandbox}").into_owned(),
            Self::OtherDatabase => return None,
        })
    }

    pub(super) fn warning(self, shown: &str) -> String {
        // An address may hold a password that is too short to be redacted.
        let what = match self {
            Self::Folder | Self::Repository | Self::Mount => format!("the real folder {shown}"),
            Self::DataFile | Self::Sqlite => format!("the real file {shown}"),
            Self::Postgres | Self::OtherDatabase => "a real database".to_owned(),
        };
        let fix = self.stand_in(shown).map(|stand_in| format!("; `sealmark init` writes {stand_in} in its place"));
        format!("is given {what}, at which no probe is aimed{}", fix.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::RealTarget::*;
    use super::*;

    #[test]
    fn data_is_a_target_and_code_is_not() {
        let workspace = tempfile::tempdir().unwrap();
        std::fs::create_dir(workspace.path().join("test")).unwrap();
        for (line, expected) in [
            ("npx -y @scope/files /no/such/notes ~/notes C:\\Users\\me", &[(2, Folder), (3, Folder), (4, Folder)][..]),
            ("docker run -v /no/such:/data -v named:/cache image /data", &[(2, Mount)]),
            ("node . .", &[(1, Folder)]),
            ("node /no/such/index.js test --root=test", &[(2, Folder)]),
            ("uv --directory /no/such/code run notes --directory /no/such/data", &[(5, Folder)]),
            ("uvx git-server --repository .", &[(2, Repository)]),
            ("server --db-path notes.db postgres://db.invalid/app", &[(1, Sqlite), (2, Postgres)]),
            ("server --config ./settings.toml --endpoint /mcp {sandbox} https://a.invalid/b", &[]),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(RealTarget::in_args(&words[0], &words[1..], workspace.path()), expected, "{line}");
        }
    }
}
