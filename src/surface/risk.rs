//! A tool's risk level, from its name alone.

use super::Tool;
use super::words::{Words, listed};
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

/// After one of these, a word names what is read and not what is done: `get_commit`.
const READING: &str = "get read list show view describe inspect fetch retrieve find search lookup count";
/// The critical words that can name a thing. The others stay a warning wherever they stand.
const CRITICAL_NOUNS: &str = "command cmd";

/// The level, and the word that decided it.
pub(super) fn of(tool: &Tool) -> (Risk, String) {
    let name = tool.name.to_lowercase();
    let words = tool.words();
    let found = LEVELS.iter().find_map(|(risk, anywhere, whole)| {
        let word = anywhere.split(' ').find(|word| name.contains(word)).or_else(|| {
            let is_always_risky = |word| *risk == Risk::Critical && !listed(CRITICAL_NOUNS, word);
            with_roles(&words)
                .find(|(word, is_object)| listed(whole, word) && (!is_object || is_always_risky(*word)))
                .map(|(word, _)| word)
        })?;
        Some((*risk, format!("name has \"{word}\"")))
    });
    found.unwrap_or_else(|| (Risk::Low, "no risky word in the name".to_owned()))
}

/// Each word, and whether it is the object of a verb that only reads. `find_and_move` and `search_replace` go on to act.
fn with_roles(name: &Words) -> impl Iterator<Item = (&str, bool)> {
    name.iter().scan(name.ends_with("get"), |is_object, word| {
        *is_object = (*is_object || listed(READING, word)) && !listed("and or then replace", word);
        Some((word, *is_object))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_read_does_not_raise_the_risk() {
        let cases = [
            (Risk::Low, "get_commit get_post getRun gitlab_list_merge_requests workflow_run_get get_command_history"),
            (Risk::Medium, "search_post fetch_commit"),
            (Risk::High, "git_commit post_list run_search find_and_move search_replace get_update"),
            (Risk::Critical, "run_command find_remove_duplicates get_admin"),
        ];
        for (risk, names) in cases {
            for name in names.split(' ') {
                assert_eq!(of(&Tool::read(json!({ "name": name })).unwrap()).0, risk, "{name}");
            }
        }
    }
}
