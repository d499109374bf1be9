//! Adds servers to a config, and keeps its comments and layout.

use serde_json::Map;

use super::block::Block;
use super::{ConfigFile, Drafted, Found};
use crate::config::{Draft, Outline, yaml_scalar};
use crate::exit::Failure;

impl Found {
    /// Those that the config has already are skipped.
    pub(crate) fn add_to(self, file: &ConfigFile) -> Result<Drafted, Failure> {
        let name = file.path.display().to_string();
        let before = Outline::of(&name, &file.text)?;
        let (mut notes, mut new) = (Vec::new(), Map::new());
        for (server, mut draft) in self.drafts.servers {
            let is_same = |(known, other): &(&String, &Draft)| **known == server || starts_alike(other, &draft);
            if let Some((known, _)) = before.servers.iter().find(is_same) {
                notes.push(format!(
                    "{server} is there already{}",
                    if *known == server { String::new() } else { format!(", as {known}") }
                ));
                continue;
            }
            draft.explore = Some(draft.explore.is_some()).filter(|explores| *explores != before.explores);
            notes.push(format!("{server} is added"));
            new.insert(server, draft.written());
        }
        if new.is_empty() {
            return Ok(Drafted { text: file.text.clone(), notes });
        }
        let entries = serde_yaml::to_string(&new).map_err(anyhow::Error::from)?;
        // A layout that the insertion misread must not cost the user a working file.
        let is_whole = |text: &String| {
            Outline::of(&name, text).is_ok_and(|after| {
                after.servers.len() == before.servers.len() + new.len()
                    && before.servers.iter().all(|(name, draft)| after.servers.get(name) == Some(draft))
            })
        };
        let text = insert(&file.text, &before, &entries).filter(is_whole).ok_or_else(|| {
            Failure::Usage(format!(
                "{name} does not list its servers one key a line, so nothing was written\n\
                 help: put this under its `servers`:\n{entries}"
            ))
        })?;
        notes.extend(self.drafts.warnings);
        Ok(Drafted { text, notes })
    }
}

/// Whether both run the same script, however its path is written, or reach the same URL.
fn starts_alike(one: &Draft, other: &Draft) -> bool {
    let words = |draft: &Draft| {
        let words = draft.command.iter().chain(&draft.args).flat_map(|word| word.split(' '));
        words
            .map(|word| word.trim_start_matches("{workspace}/").trim_start_matches("./").to_owned())
            .collect::<Vec<_>>()
    };
    words(one) == words(other) && one.url == other.url
}

fn insert(config: &str, outline: &Outline, entries: &str) -> Option<String> {
    let mut lines: Vec<String> = config.lines().map(str::to_owned).collect();
    let key = |lines: &[String], key: &str| lines.iter().position(|line| line.starts_with(key));
    if let Some(only) = key(&lines, "server:") {
        // The one server moves under `servers` with the name that it has, by which a baseline knows it.
        let end = Block::under(&lines, only).map_or(only + 1, |block| block.end);
        lines[only].replace_range(.."server".len(), &yaml_scalar(outline.servers.keys().next()?));
        lines[only..end].iter_mut().filter(|line| !line.is_empty()).for_each(|line| line.insert_str(0, "  "));
        lines.insert(only, "servers:".to_owned());
    } else if key(&lines, "servers:").is_none() {
        lines.push("servers:".to_owned());
    }
    let block = Block::under(&lines, key(&lines, "servers:")?)?;
    let indented = textwrap::indent(entries, &" ".repeat(block.indent));
    lines.splice(block.end..block.end, indented.lines().map(str::to_owned));
    Some(lines.join("\n") + "\n")
}
