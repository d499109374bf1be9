//! SQL text. Most parameters called `query` are searches, so that name needs SQL words around it.

use super::{Context, Hints, Strength, found};
use crate::pattern::pattern;
use crate::surface::Slot;
use crate::surface::words::first_sentence;

const ENGINES: &str = "sql sqlite sqlite3 postgres postgresql psql pg mysql mariadb mssql duckdb clickhouse bigquery \
    snowflake redshift trino";

fn sql_word(text: &str) -> Option<&str> {
    let words = pattern!(
        r"\b((?i:sql|sqlite3?|postgres(ql)?|mysql|mariadb|mssql|duckdb|clickhouse|bigquery|snowflake|redshift|trino|ddl)|SELECT|INSERT|CREATE TABLE)\b"
    );
    found(words, text)
}

fn is_other_language(text: &str) -> bool {
    let languages = pattern!(
        r"(?i)\b(natural.language|plain english|keywords?|search|semantic|question|graphql|cypher|sparql|promql|logql|[jkcn]r?ql|so[qs]l|mongo(db)?|nosql|vector)\b"
    );
    languages.is_match(text)
}

/// Whether the parameter's own description opens by calling it SQL.
pub(super) fn is_described(slot: &Slot) -> bool {
    pattern!(r"(?i)^(the |an? )?([\w-]+ ){0,2}sql (query|queries|statements?|commands?|script|string|text|to )")
        .is_match(slot.description.trim_start())
        && !slot.words.ends_with("id name path file type params parameters description")
        && !pattern!(r"(?i)^[\w -]{0,30}\b(of|for|in|from) (the |an? )?sql").is_match(&slot.description)
}

pub(super) fn strength(slot: &Slot, tool: &Context) -> Option<Strength> {
    let name = &slot.words;
    if name.ends_with("sql ddl") || name.is("sqlquery sqlqueries sqlstatement sqlstatements sqltext sqlstring sqls") {
        return Some(Strength::Strong);
    }
    if !name.ends_with("query queries statement statements stmt") || name.has("search") {
        return is_described(slot).then_some(Strength::Described);
    }
    let own = first_sentence(&slot.description);
    if is_described(slot) || (sql_word(&slot.description).is_some() && !is_other_language(own)) {
        return Some(Strength::Strong);
    }
    let searches = tool.name.has("search docs documentation") || is_other_language(own);
    let says_sql = tool.name.has(ENGINES) || sql_word(tool.summary).is_some();
    let implies_sql = sql_word(tool.description).is_some()
        || pattern!(r"(?i)\b(execut|run)\w* .*\b(quer|statement)\w* .*\b(database|db)\b").is_match(tool.summary);
    (!searches && (says_sql || (implies_sql && !is_other_language(tool.summary)))).then_some(Strength::Described)
}

pub(super) fn hints<'a>(tool: &'a Context) -> Hints<'a> {
    let named = tool.name.find(ENGINES).or_else(|| tool.name.find("query db database"));
    (named, sql_word(tool.description).or_else(|| found(pattern!(r"(?i)\bdatabase\b"), tool.description)))
}
