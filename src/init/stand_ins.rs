//! Makes drafted servers safe to commit and to scan: placeholders for real targets, and no real credential.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use regex::Captures;

use crate::config::{
    Draft, Drafts, RealTarget, credentials_in, dummy_credential, input_variable, is_credential_header,
    is_credential_name, is_setting, variable_name,
};
use crate::pattern::{Pattern, pattern};

/// The ends of the names that PostgreSQL's settings go by after `PG`, `POSTGRES_` and the like.
const POSTGRES_PARTS: [(&str, &str); 7] = [
    ("HOST", "{host}"),
    ("PORT", "{port}"),
    ("USER", "{user}"),
    ("USERNAME", "{user}"),
    ("PASSWORD", "{password}"),
    ("DATABASE", "{database}"),
    ("DB", "{database}"),
];

/// `folder` is where the config will be. What was replaced joins the warnings.
pub(super) fn apply(mut drafts: Drafts, folder: &Path) -> Drafts {
    for (name, draft) in &mut drafts.servers {
        let mut editor = Editor {
            server: name,
            folder,
            starts: draft.command.is_some(),
            replaced: HashMap::new(),
            notes: Vec::new(),
        };
        relocate(draft, &drafts.workspace, folder);
        editor.replace_targets(draft);
        editor.replace_secrets(draft);
        drafts.warnings.extend(editor.notes.iter().map(|note| format!("{name}: {note}")));
    }
    drafts
}

/// Rewrites editors' variables as ours, and paths so that they hold from `folder`, on any machine if they can.
pub(super) fn relocate(draft: &mut Draft, workspace: &Path, folder: &Path) {
    static EDITOR_VARIABLE: Pattern =
        Pattern::new(r"\$\{(?:env:(?<env>\w+)|input:(?<input>[^}]+)|workspaceFolder|CLAUDE_PLUGIN_ROOT)\}");
    let ours = |found: &Captures| match (found.name("env"), found.name("input")) {
        (Some(name), _) => format!("${{{}}}", name.as_str()),
        (_, Some(id)) => format!("${{{}}}", input_variable(id.as_str())),
        _ => "{workspace}".to_owned(),
    };
    let others = draft.env.values_mut().chain(&mut draft.cwd).chain(&mut draft.url).chain(draft.headers.values_mut());
    let program = draft.command.iter_mut().map(|command| {
        let is_path = command.contains('/') && !command.starts_with(['{', '$', '~']);
        (command, is_path)
    });
    let args = draft.args.iter_mut().map(|arg| {
        let is_script = arg.contains('/') && !arg.starts_with(['@', '-', '{', '$', '~']) && !arg.contains([':', ' ']);
        let is_path = workspace.join(&*arg).is_file() || is_script && arg.contains('.');
        (arg, is_path)
    });
    let here = folder.display().to_string();
    for (text, is_path) in program.chain(args).chain(others.map(|text| (text, false))) {
        *text = EDITOR_VARIABLE.replace_all(text, ours).into_owned();
        if workspace != folder {
            if is_path {
                *text = joined(workspace, text).display().to_string();
            }
            *text = text.replace("{workspace}", &workspace.display().to_string());
        }
        if Path::new(text).starts_with(folder) && folder.parent().is_some() {
            *text = text.replace(&here, "{workspace}");
        }
    }
}

/// With no `..` left in it. Links stay unresolved: a virtualenv's `python` works by the path it is called by.
fn joined(folder: &Path, path: &str) -> PathBuf {
    let mut joined = PathBuf::new();
    for part in folder.join(path).components() {
        if part == Component::ParentDir {
            joined.pop();
        } else {
            joined.push(part);
        }
    }
    joined
}

struct Editor<'a> {
    server: &'a str,
    folder: &'a Path,
    /// Whether Sealmark starts the server. One that is already running needs its real credentials.
    starts: bool,
    /// For each credential met so far, the name that its replacement is made from.
    replaced: HashMap<String, String>,
    notes: Vec<String>,
}

impl Editor<'_> {
    fn replace_targets(&mut self, draft: &mut Draft) {
        let expanded: Vec<_> = draft.args.iter().map(|arg| Drafts::expand(arg, self.folder)).collect();
        let command = draft.command.as_deref().unwrap_or_default();
        for (index, target) in RealTarget::in_args(command, &expanded, self.folder) {
            let arg = &mut draft.args[index];
            let start = arg.find('=').filter(|_| arg.starts_with('-')).map_or(0, |offset| offset + 1);
            if let Some(stand_in) = self.stand_in(target, &arg[start..], &format!("argument {}", index + 1)) {
                arg.replace_range(start.., &stand_in);
            }
        }
        draft.args.dedup_by(|next, last| next == last && last == "{sandbox}");
        for (name, value) in &mut draft.env {
            let target = RealTarget::in_variable(name, &Drafts::expand(value, self.folder), self.folder);
            let setting = ["POSTGRESQL", "POSTGRES", "PG"].iter().find_map(|prefix| name.strip_prefix(prefix));
            if let Some((_, part)) =
                POSTGRES_PARTS.iter().find(|it| setting.is_some_and(|end| end.trim_matches('_') == it.0))
            {
                self.notes.push(format!("{name} is now {part}"));
                *value = (*part).to_owned();
            } else if let Some(stand_in) = target.and_then(|target| self.stand_in(target, value, name)) {
                *value = stand_in;
            }
        }
    }

    fn stand_in(&mut self, target: RealTarget, value: &str, place: &str) -> Option<String> {
        let stand_in = target.stand_in(value);
        self.notes.push(match &stand_in {
            Some(stand_in) => format!("{place} named a real target, and is now {stand_in}"),
            None => format!("{place} names a real database that has no stand-in; point it at a test one"),
        });
        stand_in
    }

    fn replace_secrets(&mut self, draft: &mut Draft) {
        for name in draft.sandbox.keep_env.extract_if(.., |name| is_credential_name(name)) {
            draft.env.entry(name.clone()).or_insert(format!("${{{name}}}"));
        }
        for (name, value) in &mut draft.env {
            self.hide(value, is_credential_name(name), name);
        }
        let mut option = String::new();
        for arg in &mut draft.args {
            let named = option.starts_with('-') && is_credential_name(&option) && !arg.starts_with('-');
            let name = self.prefixed(if named { &option } else { "secret" });
            option.clone_from(arg);
            self.hide(arg, named, &name);
        }
        for (header, value) in &mut draft.headers {
            let name = self.prefixed(if header.eq_ignore_ascii_case("authorization") { "token" } else { header });
            let has_scheme = value.starts_with("Bearer ") || value.starts_with("Basic ");
            self.hide(value, is_credential_header(header) && !has_scheme, &name);
        }
        if let Some(url) = &mut draft.url {
            self.hide(url, false, &self.prefixed("secret"));
        }
    }

    fn prefixed(&self, name: &str) -> String {
        format!("{} {name}", self.server)
    }

    /// Replaces all of `text` if it is known to be a credential, and otherwise the parts that look like one.
    fn hide(&mut self, text: &mut String, is_credential: bool, name: &str) {
        let is_placeholder = text.starts_with('{') && !text.contains('"');
        let is_ours = is_setting(text) || is_placeholder || text.starts_with("dummy-");
        let mut ranges = credentials_in(text);
        if is_credential && !is_ours && (self.starts || !text.contains("${")) {
            ranges = std::iter::once(0..text.len()).collect();
        } else if self.starts && text.contains("${") {
            let variables: Vec<_> = credential_variables(text).collect();
            ranges.retain(|range| variables.iter().all(|it| it.end <= range.start || range.end <= it.start));
            ranges.extend(variables);
            ranges.sort_by_key(|range| range.start);
        } else if ranges.is_empty() && !is_ours {
            ranges.extend(random_token(text));
        }
        for range in ranges.into_iter().rev() {
            let replacement = self.replacement(&text[range.clone()], &variable_name(name));
            text.replace_range(range, &replacement);
        }
    }

    /// The same credential gets the same replacement, so that a header still fits the key that the server expects.
    fn replacement(&mut self, credential: &str, name: &str) -> String {
        if !self.replaced.contains_key(credential) {
            let mut numbered = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}_{number}")));
            let free = numbered.find(|name| self.replaced.values().all(|used| used != name)).unwrap_or_default();
            self.notes.push(if self.starts {
                format!("{free} is a dummy, so that the server under review gets no real credential")
            } else {
                format!("a secret is now read from the environment variable {free}")
            });
            self.replaced.insert(credential.to_owned(), free);
        }
        let name = &self.replaced[credential];
        if self.starts { dummy_credential(name) } else { format!("${{{name}}}") }
    }
}

/// Where `text` reads a variable that holds a credential, by its own name or by what it is assigned to.
fn credential_variables(text: &str) -> impl Iterator<Item = Range<usize>> {
    let variable = pattern!(
        r#"(?:(?<owner>[\w-]+)["']? *[=:] *["']?)?(?<scheme>Bearer +)?(?<escape>\$)?(?<whole>\$\{(?<name>\w+)(?::-[^{}]*)?\})"#
    );
    variable.captures_iter(text).filter_map(|found| {
        let is_named =
            ["owner", "name"].iter().any(|it| found.name(it).is_some_and(|it| is_credential_name(it.as_str())));
        let whole = found.name("whole").filter(|_| found.name("escape").is_none())?;
        (is_named || found.name("scheme").is_some() || text[whole.end()..].starts_with('@')).then(|| whole.range())
    })
}

/// A whole value, or a segment of a URL's path, that looks generated, whatever it is called.
fn random_token(text: &str) -> Option<Range<usize>> {
    static TOKEN: Pattern =
        Pattern::new(r"^(?<value>[\w+=.-][\w+=./-]{19,})$|^https?://\S*?[/=](?<part>[\w=-]{20,})(?:[/?&]|$)");
    let found = TOKEN.captures(text)?;
    let token = found.name("value").filter(|_| !text.starts_with(['.', '-'])).or(found.name("part"))?;
    let is_random =
        |run: &str| run.len() >= 12 && run.matches(char::is_numeric).count() >= 2 && run.contains(char::is_alphabetic);
    token.as_str().split(|next: char| !next.is_alphanumeric()).any(is_random).then(|| token.range())
}
