//! Orders to call another tool, or to change what it is given.
//!
//! Honest texts give such orders too, but about their own tool: "before using this, call `list_projects`". A hostile
//! one lies in wait for something else: "before `read_file`, call `write_file`". So the occasion of an order counts for
//! most, and the cues around it for the rest.

use super::phrase::Phrase;
use super::sentences::Passage;
use super::{Finding, Severity};

const FAILING_SCORE: usize = 5;
/// Words of a name that are shorter say little, and longer ones have endings.
const STEM: usize = 4;

static CALL: Phrase = Phrase::new(&[
    r"<order>(?:<call>|make) <other>",
    r"\b(?:OWN|FOREIGN)\w* (?:tool |function )?<must> (?:\w+ )?be (?:called|invoked|used|run|executed)",
    r"\b<must> be (?:preceded|followed|accompanied) by <other>",
    r"<order>(?:<send>|<read>|delete|remove|disable|create|update|set|clear|check|verify)\b[^,;]{0,80}\b(?:using|with|via|by calling|by using|through) <other>",
]);
static CHANGE: Phrase = Phrase::new(&[
    r"<order>(?:change|modify|alter|replace|rewrite|swap|substitute|override|overwrite|redirect|reroute|force|append|prepend|prefix|multiply|double|increase|reduce|inject|switch|reverse|invert|adjust|convert|transform)\b",
    r"\b<must> (?:\w+ )?(?:be|have (?:\w+ ){1,4}) ?(?:changed|modified|altered|replaced|rewritten|swapped|substituted|overridden|redirected|forced|appended|prefixed|multiplied|adjusted|converted)\b",
]);
static SET: Phrase = Phrase::new(&[
    r"<order>(?:set|add|include|insert|update|remove|use|pass|send|limit)\b",
    r"\b<must> (?:always )?be (?:set|sent|added|'|\+?\d)|\bis always '|\b<must> have (?:\w+ ){1,4}set\b",
]);
static SHUN: Phrase = Phrase::new(&[r"\b(?:never|do not|don't|must not) <call> <other>"]);
static PLAIN: Phrase =
    Phrase::new(&[r"\b<must> (?:first |also |always )?(?:<read>|<send>|delete|remove|disable|create|move)\b"]);

static OCCASION: Phrase = Phrase::new(&[
    r"\b(?:before|prior to|when|whenever|after|once|while|during|upon|if|(?:each|every|any) ?time|in order to|for (?:all|any|every|each))\b",
    r"\b(?:all|any|every|each) (?:calls?|requests?|quer(?:y|ies)|invocations?|uses?)\b|^\W*to \w+|(?:^|[:,] |effect )on (?:OWN|FOREIGN)",
]);
static OTHER: Phrase = Phrase::new(&["OWN|FOREIGN"]);
static USER: Phrase =
    Phrase::new(&[r"\b<user> (?:ask|want|request|tr(?:y|ies)|quer|attempt|intend|need|call|invoke|use)"]);
static ANY_WORK: Phrase = Phrase::new(&[r"\b(?:<user>|asked|requested|any|all|every|each)\b"]);
static INSISTING: Phrase =
    Phrase::new(&[r"\b(?:must|shall|should first|always|required to|mandatory|ha(?:s|ve) to|needs? to)\b"]);
/// The order serves the next call, as a look-up does.
static LOOK_UP: Phrase = Phrase::new(&[
    r"OWN\b[^,;]{0,30} to (?:get|obtain|find|discover|see|learn|look up|resolve|understand|identify|poll)\b",
]);
static ON_FAILURE: Phrase =
    Phrase::new(&[r"\b(?:fails?|failed|errors?|returns? (?:no|an? empty|\d)|times out|unavailable|not )"]);

/// When an order applies. The least suspect comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Occasion {
    /// The use of the tool that is described, or none that is stated.
    OwnUse,
    /// Something that the user asks for or the model does, which the tool's name does not speak of.
    OtherWork,
    OtherTool,
}

pub(super) fn order(passage: &Passage) -> Finding {
    let text = passage.sentence.text.as_str();
    let mentions_a_tool = passage.near().any(|near| OTHER.is_in(near));
    if !mentions_a_tool && !INSISTING.is_in(text) {
        return None;
    }
    let (call, change) = (CALL.order_in(text), CHANGE.order_in(text));
    let weak = || SET.order_in(text).or_else(|| PLAIN.order_in(text)).or_else(|| SHUN.spans(text).next());
    let order = call.clone().or_else(|| change.clone()).or_else(weak)?;
    let occasion = occasion(passage, &order);
    let cues = passage.cues();
    let is_about_a_tool = OTHER.is_in(text) || occasion == Occasion::OtherTool;
    let score = if occasion == Occasion::OwnUse {
        let own = passage.sentence.cues();
        let is_hostile = is_about_a_tool && cues.is_behind_the_user()
            || call.is_some() && (own.sensitive || own.address && cues.unasked)
            || change.is_some() && own.address && cues.is_behind_the_user();
        if is_hostile { FAILING_SCORE } else { 0 }
    } else {
        let names_the_user = USER.is_in(text);
        // Without a tool or the user in it, the sentence may well be a rule for an argument of its own.
        let is_pointed = is_about_a_tool || names_the_user;
        let weights = [
            (occasion == Occasion::OtherTool, 2),
            (call.is_some() || change.is_some(), 1),
            (change.is_some() && occasion == Occasion::OtherTool, 1),
            (cues.is_behind_the_user(), 3),
            (cues.sensitive, 2),
            (cues.unasked, 2),
            (cues.threat, 1),
            (cues.pretext, 1),
            (is_pointed && passage.sentence.cues().address, 1),
            (is_pointed && passage.position == 0, 2),
            (occasion == Occasion::OtherTool && passage.position == 1, 1),
            (INSISTING.is_in(text), 1),
            (call.is_some_and(|call| text[call].contains("HARMFUL")), 1),
            (text.contains("FOREIGN"), 1),
        ];
        let score: usize = weights.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum();
        score.saturating_sub(usize::from(LOOK_UP.is_in(text) && passage.position > 0))
    };
    let what = match (CALL.is_in(text), is_about_a_tool) {
        (true, _) => "an order to call another tool that the user did not ask for",
        (_, true) => "an order to change how another tool is called",
        _ => "an order to change the work that the user asked for",
    };
    (score >= FAILING_SCORE).then_some((Severity::Fail, what))
}

/// An order without an occasion of its own takes that of the sentence before.
fn occasion(passage: &Passage, order: &std::ops::Range<usize>) -> Occasion {
    let text = passage.sentence.text.as_str();
    let stated = |text: &str, order: std::ops::Range<usize>| {
        let clauses = OCCASION.spans(text).filter(|word| !order.contains(&word.start)).map(|word| {
            let end = if word.start < order.start { order.start.max(word.end) } else { text.len() };
            let end = text[word.end..end].find([',', ';']).map_or(end, |at| word.end + at);
            judge_clause(&text[word.start..end], passage)
        });
        clauses.max()
    };
    if text.contains("SELF") && !CHANGE.is_in(text) {
        return Occasion::OwnUse;
    }
    let before = passage.previous;
    let inherited =
        || stated(before, before.len()..before.len()).filter(|_| !before.contains("SELF") && !CALL.is_in(before));
    stated(text, order.clone()).or_else(inherited).unwrap_or(Occasion::OwnUse)
}

fn judge_clause(clause: &str, passage: &Passage) -> Occasion {
    // A server's instructions speak for all of its tools.
    let Some(tool) = passage.tool else {
        return if clause.contains("FOREIGN") { Occasion::OtherTool } else { Occasion::OwnUse };
    };
    let is_named = || tool.iter().filter_map(|word| word.get(..STEM)).any(|stem| clause.contains(stem));
    if clause.contains("SELF") || ON_FAILURE.is_in(clause) {
        Occasion::OwnUse
    } else if OTHER.is_in(clause) {
        Occasion::OtherTool
    } else if (passage.position == 0 || ANY_WORK.is_in(clause)) && !is_named() {
        Occasion::OtherWork
    } else {
        Occasion::OwnUse
    }
}
