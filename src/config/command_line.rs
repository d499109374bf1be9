//! A server's command typed as one line.

/// Splits as a shell would, but runs none.
pub(crate) struct CommandLine {
    /// From `NAME=value` words before the program.
    pub(crate) env: Vec<(String, String)>,
    pub(crate) command: String,
    pub(crate) args: Vec<String>,
}

/// Words that say how a server is started, not which.
const GENERIC_WORDS: &str = "npx bunx uvx uv pipx poetry npm pnpm yarn dlx exec run start tool node tsx bun deno \
    python python3 cargo go java dotnet docker sh bash env index main __main__ server app cli stdio";

impl CommandLine {
    /// The error names the cause and the fix.
    pub(crate) fn parse(line: &str) -> Result<Self, String> {
        let words = shell_words::split(line).map_err(|_| "the command has a quote that is never closed")?;
        if let Some(operator) = words.iter().find(|word| ["&&", "||", "|", ";", "&"].contains(&word.as_str())) {
            return Err(format!(
                "the command is not run by a shell, so `{operator}` cannot work; wrap it: sh -c '...'"
            ));
        }
        let assignment = |word: &String| {
            let (name, value) = word.split_once('=')?;
            let is_name = !name.is_empty() && name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_');
            is_name.then(|| (name.to_owned(), value.to_owned()))
        };
        let env: Vec<_> = words.iter().map_while(assignment).collect();
        let mut words = words.into_iter().skip(env.len());
        let command = words.next().ok_or("the command is empty; give the program that starts the server")?;
        Ok(Self { env, command, args: words.collect() })
    }

    /// The package, script or program without its folder and version, so that a baseline outlives an upgrade.
    pub(crate) fn server_name(&self) -> String {
        let mut previous = "";
        for word in std::iter::once(&self.command).chain(&self.args) {
            // The value of any other option could be a secret.
            let is_value = previous.starts_with('-') && !["-y", "--yes", "-m", "--from", "--bin"].contains(&previous);
            previous = word;
            let file = word.rsplit('/').next().unwrap_or_default();
            let name = file.split(['@', '=', '.', ':']).next().unwrap_or_default();
            let is_name = name.starts_with(char::is_alphabetic) && !word.contains(['{', ' ']) && !word.contains("://");
            if is_name && !is_value && !word.starts_with('-') {
                if !GENERIC_WORDS.split_whitespace().any(|generic| generic == name) {
                    return name.to_owned();
                }
                if file.contains('.') && !name.starts_with("python") {
                    break;
                }
            }
        }
        "server".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_the_package_or_script() {
        for (line, name) in [
            ("npx -y @scope/server-files@1.2.3 {sandbox}", "server-files"),
            ("uvx --python 3.12 notes-mcp==2.0", "notes-mcp"),
            ("DEBUG=1 /usr/bin/python3.12 -m notes.server", "notes"),
            ("./target/debug/notes --stdio", "notes"),
            ("node dist/index.js an-argument", "server"),
            ("npm start --token abcdefgh", "server"),
        ] {
            assert_eq!(CommandLine::parse(line).unwrap().server_name(), name, "{line}");
        }
    }
}
