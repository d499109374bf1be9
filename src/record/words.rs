//! Says which words of a text changed. It quotes no context, so that one edit to many texts reads the same in each.

use similar::{Algorithm, DiffOp};

use crate::phrase::{clipped, count};

const MAX_EDITS: usize = 3;
const MAX_QUOTE_CHARACTERS: usize = 240;
/// Comparing takes quadratic time, so a longer stretch counts as one edit.
const MAX_COMPARED_WORDS: usize = 1000;

/// `lead`, followed by the edits if both texts are known and differ.
pub(super) fn explained(lead: &str, before: Option<&str>, after: Option<&str>) -> String {
    let Some((before, after)) = before.zip(after).filter(|(before, after)| before != after) else {
        return lead.to_owned();
    };
    let (old, new): (Vec<_>, Vec<_>) = (before.split_whitespace().collect(), after.split_whitespace().collect());
    let mut edits = edits(&old, &new);
    if edits.is_empty() {
        return format!("{lead}, in its white space only");
    }
    let hidden = edits.len().saturating_sub(MAX_EDITS);
    edits.truncate(MAX_EDITS);
    edits.extend((hidden > 0).then(|| format!("and {}", count(hidden, "more edit"))));
    format!("{lead}: {}", edits.join("; "))
}

/// Those that add the most come first, so that small edits cannot hide a new sentence.
fn edits(old: &[&str], new: &[&str]) -> Vec<String> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    if old.len() + new.len() > MAX_COMPARED_WORDS {
        return vec![edit(old, new)];
    }
    // Edits with at most two words between them read better as one.
    let groups = similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, old, new), 1);
    let spans = groups.iter().filter_map(|group| {
        let is_edit = |step: &&DiffOp| !matches!(step, DiffOp::Equal { .. });
        let (first, last) = (group.iter().find(is_edit)?, group.iter().rfind(is_edit)?);
        Some((
            old.get(first.old_range().start..last.old_range().end)?,
            new.get(first.new_range().start..last.new_range().end)?,
        ))
    });
    let mut spans: Vec<_> = spans.collect();
    spans.sort_by_key(|(_, new)| std::cmp::Reverse(new.len()));
    spans.into_iter().map(|(old, new)| edit(old, new)).collect()
}

fn edit(old: &[&str], new: &[&str]) -> String {
    let quote = |words: &[&str]| format!("\"{}\"", clipped(&words.join(" "), MAX_QUOTE_CHARACTERS));
    match (old, new) {
        ([], added) => format!("added {}", quote(added)),
        (removed, []) => format!("removed {}", quote(removed)),
        _ => format!("{} became {}", quote(old), quote(new)),
    }
}
