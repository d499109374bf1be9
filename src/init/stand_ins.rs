//! Makes drafted servers safe to commit and to scan: placeholders for real targets, variables for secrets.

use std::path::Path;

use regex::Captures;

use crate::config::{
    Draft, Drafts, RealTarget, credentials_in, input_variable, is_credential_header, is_credential_name,
};
use crate::pattern::Pattern;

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
        let mut editor = Editor { server: name, folder, variables: Vec::new(), notes: Vec::new() };
        relocate(draft, &drafts.workspace, folder);
        editor.replace_targets(draft);
        editor.replace_secrets(draft);
        drafts.warnings.extend(editor.notes.iter().map(|note| format!("{name}: {note}")));
    }
    drafts
}

/// Rewrites editors' variables as ours, and paths so that they hold from `folder`, on any machine if they can.
fn relocate(draft: &mut Draft, workspace: &Path, folder: &Path) {
    static EDITOR_VARIABLE: Pattern = Pattern::new(r"\$\{(?:env:(?<env>\w+)|input:(?<input>[^}]+)|workspaceFolder)\}");
    let ours = |found: &Captures| match (found.name("env"), found.name("input")) {
        (Some(name), _) => format!("${{{}}}", name.as_str()),
        (_, Some(id)) => format!("${{{}}}", input_variable(id.as_str())),
        _ => "{workspace}".to_owned(),
    };
    let others = draft.env.values_mut().chain(&mut draft.cwd).chain(&mut draft.url).chain(draft.headers.values_mut());
    let words = draft.command.iter_mut().chain(&mut draft.args).map(|word| (word, true));
    for (text, is_word) in words.chain(others.map(|text| (text, false))) {
        *text = EDITOR_VARIABLE.replace_all(text, ours).into_owned();
        if workspace != folder {
            let is_script = text.contains('/') && !text.starts_with(['@', '-', '{', '$']) && !text.contains([':', ' ']);
            if is_word && (workspace.join(&*text).is_file() || is_script && text.contains('.')) {
                *text = workspace.join(&*text).display().to_string();
            }
            *text = text.replace("{workspace}", &workspace.display().to_string());
        }
        let here = folder.display().to_string();
        if Path::new(text).starts_with(folder) && folder.parent().is_some() {
            *text = text.replace(&here, "{workspace}");
        }
    }
}

struct Editor<'a> {
    server: &'a str,
    folder: &'a Path,
    variables: Vec<String>,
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

    /// A server that we start usually starts with a dummy key. One that is already running needs the real one.
    fn replace_secrets(&mut self, draft: &mut Draft) {
        const DUMMY: &str = ":-dummy";
        for (name, value) in &mut draft.env {
            self.hide(value, is_credential_name(name), name, DUMMY);
        }
        let mut option = String::new();
        for arg in &mut draft.args {
            let named = option.starts_with('-') && is_credential_name(&option) && !arg.starts_with('-');
            let name = self.prefixed(if named { &option } else { "secret" });
            option.clone_from(arg);
            self.hide(arg, named, &name, DUMMY);
        }
        for (header, value) in &mut draft.headers {
            let name = self.prefixed(if header.eq_ignore_ascii_case("authorization") { "token" } else { header });
            let has_scheme = value.starts_with("Bearer ") || value.starts_with("Basic ");
            self.hide(value, is_credential_header(header) && !has_scheme, &name, "");
        }
        if let Some(url) = &mut draft.url {
            self.hide(url, false, &self.prefixed("secret"), "");
        }
    }

    fn prefixed(&self, name: &str) -> String {
        let name = format!("{} {name}", self.server).to_uppercase();
        let words: Vec<_> =
            name.split(|next: char| !next.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        words.join("_")
    }

    /// Replaces all of `text` if it is known to be a credential, and otherwise the parts that look like one.
    fn hide(&mut self, text: &mut String, is_credential: bool, name: &str, default: &str) {
        let is_switch = ["", "true", "false", "none", "0", "1"].contains(&text.to_lowercase().as_str());
        let is_template = text.contains("${") || text.starts_with('{') && !text.contains('"');
        let mut ranges = credentials_in(text);
        if is_credential && !is_switch && !is_template {
            ranges = std::iter::once(0..text.len()).collect();
        } else if ranges.is_empty() {
            ranges.extend(random_token(text));
        }
        for range in ranges.into_iter().rev() {
            let name = name.replace(|next: char| !next.is_ascii_alphanumeric(), "_");
            let earlier = self.variables.iter().filter(|used| **used == name).count();
            let variable = if earlier == 0 { name.clone() } else { format!("{name}_{}", earlier + 1) };
            text.replace_range(range, &format!("${{{variable}{default}}}"));
            self.notes.push(format!("a secret is now read from the environment variable {variable}"));
            self.variables.push(name);
        }
    }
}

/// A whole value, or a segment of a URL's path, that looks generated, whatever it is called.
fn random_token(text: &str) -> Option<std::ops::Range<usize>> {
    static TOKEN: Pattern =
        Pattern::new(r"^(?<value>[\w+=.-][\w+=./-]{19,})$|^https?://\S*?[/=](?<part>[\w=-]{20,})(?:[/?&]|$)");
    let found = TOKEN.captures(text)?;
    let token = found.name("value").filter(|_| !text.starts_with(['.', '-'])).or(found.name("part"))?;
    let is_random =
        |run: &str| run.len() >= 12 && run.matches(char::is_numeric).count() >= 2 && run.contains(char::is_alphabetic);
    token.as_str().split(|next: char| !next.is_alphanumeric()).any(is_random).then(|| token.range())
}
