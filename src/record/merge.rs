//! Joins the records of shards, or of separate scans, into one.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Profile, Record};

/// How many missing shards an error lists.
const LISTED: usize = 10;

impl Record {
    /// Each record comes with the name of its file. The result has the first one's gate, still to be applied.
    pub(crate) fn merge(mut parts: Vec<(String, Self)>) -> Result<Self, String> {
        check_shards(&parts)?;
        check_servers(&parts)?;
        parts.sort_by_key(|(_, record)| record.shard.map(|shard| shard.index));
        let mut records = parts.into_iter().map(|(_, record)| record);
        let mut merged = records.next().ok_or("there is no record to merge")?;
        for record in records {
            if record.profile == Profile::Ci {
                merged.profile = Profile::Ci;
            }
            merged.signal = merged.signal.or(record.signal);
            merged.runs.extend(record.runs);
            merged.unselected.extend(record.unselected);
            if let Some(changes) = record.changes {
                merged.changes.get_or_insert_default().extend(changes);
            }
        }
        if merged.shard.take().is_some() {
            merged.runs.sort_by_key(|run| run.order);
        }
        let mut named: HashSet<String> = merged.runs.iter().map(|run| run.name.clone()).collect();
        merged.unselected.retain(|name| named.insert(name.clone()));
        if let Some(changes) = &mut merged.changes {
            // Every shard reports a server that has left the config.
            let mut seen = HashSet::new();
            changes.retain(|change| seen.insert(change.clone()));
            let places: HashMap<&String, usize> = merged.runs.iter().map(|run| &run.name).zip(0..).collect();
            changes.sort_by_key(|change| (change.kind, places.get(&change.server).copied()));
        }
        Ok(merged)
    }
}

fn check_shards(parts: &[(String, Record)]) -> Result<(), String> {
    let Some((first, count)) = parts.iter().find_map(|(file, record)| Some((file, record.shard?.count))) else {
        return Ok(());
    };
    let mut files = BTreeMap::new();
    for (file, record) in parts {
        let Some(shard) = record.shard.filter(|shard| shard.count == count) else {
            return Err(format!("{first} is one of {count} shards and {file} is not. Pass the records of one scan."));
        };
        if let Some(other) = files.insert(shard.index, file) {
            return Err(format!("shard {shard} is repeated, in {other} and {file}. Pass each shard's record once."));
        }
    }
    let missing = (1..=count).filter(|index| !files.contains_key(index));
    let listed: Vec<String> = missing.take(LISTED).map(|index| format!("{index}/{count}")).collect();
    match listed.as_slice() {
        [] => Ok(()),
        [one] => Err(format!("shard {one} is missing. Pass the records of all {count} shards.")),
        _ => {
            let more = if count - files.len() > LISTED { " and more" } else { "" };
            Err(format!("shards {}{more} are missing. Pass the records of all {count} shards.", listed.join(", ")))
        }
    }
}

fn check_servers(parts: &[(String, Record)]) -> Result<(), String> {
    let mut files = HashMap::new();
    for (file, record) in parts {
        for name in record.runs.iter().map(|run| &run.name) {
            if let Some(other) = files.insert(name, file) {
                return Err(format!(
                    "the server `{name}` is repeated, in {other} and {file}. \
                     Pass each record once, and give different servers different names."
                ));
            }
        }
    }
    // Shards of one config agree on its servers; one that none of them scanned was deselected by all.
    for (file, record) in parts.iter().filter(|(_, record)| record.shard.is_some() && !record.unselected.is_empty()) {
        let known: HashSet<&String> = record.runs.iter().map(|run| &run.name).chain(&record.unselected).collect();
        if let Some((name, other)) = files.iter().filter(|(name, _)| !known.contains(**name)).min() {
            return Err(format!(
                "{other} has the server `{name}`, which was not in the config of {file}. Pass the records of one scan."
            ));
        }
    }
    Ok(())
}
