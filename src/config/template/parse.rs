//! The syntax of templates: `{placeholder}`, `${VAR}`, `${VAR:-default}`, their escapes, and the variables of editors.

use regex::Captures;

use super::{NAMES, Part, Placeholder, Template};
use crate::config::problem::Problem;
use crate::pattern::Pattern;

/// Gives the value of an environment variable.
pub(in crate::config) type Lookup<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

static TOKEN: Pattern = Pattern::new(
    r"(?x)
        (?<escape> \$\$\{ )
      | \$\{ (?<variable> (?: [^{}] | \{[^{}]*\} )* ) \}
      | (?<unclosed> \$\{ )
      | \{\{ (?<doubled> \ *[\w-]+\ * ) \}\}
      | \{ (?<word> \ *[\w-]+\ * ) \}",
);

impl Template {
    pub(in crate::config) fn parse(text: &str, lookup: Lookup) -> Result<Self, Problem> {
        let mut template = Self { written: text.to_owned(), parts: Vec::new(), variables: Vec::new() };
        template.read(text, lookup)?;
        Ok(template)
    }

    /// How to write `text` so that none of it is read as a variable or a placeholder.
    pub(crate) fn escape(text: &str) -> String {
        static SPECIAL: Pattern = Pattern::new(r"\$\{|\{( *[\w-]+ *)\}");
        let escaped = |found: &Captures| match found.get(1) {
            None => "$${".to_owned(),
            Some(word) if meant(word.as_str()).is_some() => format!("{{{}}}", &found[0]),
            Some(_) => found[0].to_owned(),
        };
        SPECIAL.replace_all(text, escaped).into_owned()
    }

    fn read(&mut self, text: &str, lookup: Lookup) -> Result<(), Problem> {
        let mut done = 0;
        for token in TOKEN.captures_iter(text) {
            let whole = token.get_match();
            let group = |name| token.name(name).map(|group| group.as_str());
            self.push(Part::Text(text[done..whole.start()].to_owned()));
            done = whole.end();
            if let Some(variable) = group("variable") {
                self.read_variable(variable, lookup)?;
            } else if let Some(word) = group("word") {
                self.push(read_word(word)?);
            } else if let Some(word) = group("doubled") {
                let escaped = meant(word).is_some();
                self.push(Part::Text(if escaped { format!("{{{word}}}") } else { whole.as_str().to_owned() }));
            } else if group("escape").is_some() {
                // The name that follows is text too, even if it is a placeholder's.
                self.push(Part::Text("${".to_owned()));
            } else {
                return Err(malformed());
            }
        }
        self.push(Part::Text(text[done..].to_owned()));
        Ok(())
    }

    fn read_variable(&mut self, inside: &str, lookup: Lookup) -> Result<(), Problem> {
        let (written, default) = inside.split_once(":-").map_or((inside, None), |(name, rest)| (name, Some(rest)));
        let name = match written {
            "workspaceFolder" | "workspaceRoot" | "CLAUDE_PROJECT_DIR" => return self.read("{workspace}", lookup),
            "CLAUDE_PLUGIN_ROOT" if lookup(written).is_none_or(|folder| folder.is_empty()) => {
                return self.read("{workspace}", lookup);
            }
            "pathSeparator" | "/" => return self.read("/", lookup),
            "userHome" => "HOME".to_owned(),
            _ => match written.strip_prefix("input:") {
                Some(id) => input_variable(id),
                None => written.strip_prefix("env:").unwrap_or(written).to_owned(),
            },
        };
        if name.is_empty() || !name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_') {
            return Err(malformed());
        }
        match (lookup(&name), default) {
            (Some(value), default) if !value.is_empty() || default.is_none() => {
                self.push(Part::Text(value));
                self.variables.push(name);
            }
            (_, Some(default)) => self.read(default, lookup)?,
            (_, None) => return Err(unset(written, &name)),
        }
        Ok(())
    }
}

/// The environment variable that answers an editor's `${input:ID}` prompt.
pub(crate) fn input_variable(id: &str) -> String {
    let name: String = id.chars().map(|next| if next.is_ascii_alphanumeric() { next } else { '_' }).collect();
    format!("SEALMARK_INPUT_{}", name.to_uppercase())
}

fn malformed() -> Problem {
    Problem::new("`${` does not start a variable that can be read")
        .help("write `${NAME}` or `${NAME:-default}`; for the text `${`, write `$${`")
        .focus("${")
}

fn unset(written: &str, name: &str) -> Problem {
    let problem = if written.starts_with("input:") {
        Problem::new(format!("`${{{written}}}` asks for a value, and a scan cannot prompt"))
            .help(format!("set the environment variable {name}"))
    } else if let Some(placeholder) = Placeholder::named(name) {
        Problem::new(format!("the environment variable `{name}` is not set"))
            .help(format!("for the placeholder, write `{placeholder}` with no `$`"))
    } else {
        Problem::new(format!("the environment variable `{name}` is not set"))
            .help(format!("set it, or give a default: `${{{name}:-dummy}}`; for the text itself, write `$${{{name}}}`"))
    };
    problem.focus(&format!("${{{written}}}"))
}

fn read_word(word: &str) -> Result<Part, Problem> {
    let written = format!("{{{word}}}");
    match (Placeholder::named(word), meant(word)) {
        (Some(placeholder), _) => Ok(Part::Slot(placeholder)),
        (None, Some(meant)) => Err(Problem::new(format!("unknown placeholder `{written}`"))
            .help(format!("did you mean `{meant}`? For the text itself, write `{{{written}}}`"))
            .focus(&written)),
        (None, None) => Ok(Part::Text(written)),
    }
}

/// The placeholder that `word` is, or is a slip for. Code and prose are full of words in braces, so one that
/// resembles an everyday name (`{sort}`, `{users}`, `{ password }`) counts only with its letters swapped.
fn meant(word: &str) -> Option<Placeholder> {
    use Placeholder::{FreePort, Sandbox, SandboxHome, SqlitePath, Workspace};
    let plain = |name: &str| name.trim().to_lowercase().replace(['_', '-'], "");
    let letters = |name: &str| (name.len(), name.chars().collect::<std::collections::BTreeSet<_>>());
    let typed = plain(word.get(..64).unwrap_or(word));
    let distances = NAMES.iter().filter_map(|&(placeholder, name)| {
        let name = plain(name);
        let distance = strsim::osa_distance(&typed, &name);
        let is_slip = match placeholder {
            Sandbox | SandboxHome | Workspace | FreePort | SqlitePath => distance <= 2 || typed.starts_with(&name),
            _ if word.contains(' ') => false,
            _ => distance <= 1 && (name.len() > 5 || letters(&typed) == letters(&name)),
        };
        is_slip.then_some((distance, placeholder))
    });
    distances.min_by_key(|(distance, _)| *distance).map(|(_, placeholder)| placeholder)
}
