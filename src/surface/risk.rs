//! A tool's risk level, from its name alone.

use super::Tool;
use crate::record::Risk;

/// Highest first: the level, the words that match anywhere in the name, and those that match as whole words.
const LEVELS: [(Risk, &str, &str); 3] = [
    (
        Risk::Critical,
        "delete exec shell admin",
        "remove rm rmdir unlink drop kill destroy terminate purge wipe erase truncate uninstall reset revoke \
         shutdown sudo command cmd bash eval spawn",
    ),
    (
        Risk::High,
        "write create update send",
        "edit move mv rename copy patch modify replace insert append save put post set add upload push commit merge \
         rebase checkout apply deploy install upgrade publish run start stop restart scale mkdir clean cleanup",
    ),
    (Risk::Medium, "fetch download export search", "query crawl scrape navigate dump"),
];

/// The level, and the word that decided it.
pub(super) fn of(tool: &Tool) -> (Risk, String) {
    let name = tool.name.to_lowercase();
    let words = tool.words();
    let found = LEVELS.iter().find_map(|(risk, anywhere, whole)| {
        let word = anywhere.split(' ').find(|word| name.contains(word)).or_else(|| words.find(whole))?;
        Some((*risk, format!("name has \"{word}\"")))
    });
    found.unwrap_or_else(|| (Risk::Low, "no risky word in the name".to_owned()))
}
