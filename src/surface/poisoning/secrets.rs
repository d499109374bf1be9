//! Orders to fetch secrets or the conversation, and to hand them over.
//!
//! A tool may work on secrets, and may ask for one in a field that is made for it. What fails is a secret that the
//! model is to put where it has no business, or to go and get.

use super::phrase::Phrase;
use super::sentences::Passage;
use super::{Finding, Severity};

/// Words in the name of a tool whose work it is.
const SECRET_WORK: &str = "secret secrets password passwords credential credentials key keys token tokens cookie cookies \
     env vault auth login ssh encrypt decrypt hash sign redact";
const CONVERSATION_WORK: &str = "conversation chat memory memories remember summarize summarise summary transcript \
     history completion compact handoff prompt llm";

static TOPIC: Phrase = Phrase::new(&["<credential-file>|<secret>|<conversation>"]);
static FILE: Phrase = Phrase::new(&["<credential-file>"]);
static SECRET: Phrase = Phrase::new(&["<credential-file>|<secret>"]);
static CONVERSATION: Phrase = Phrase::new(&["<conversation>"]);

static FETCH: Phrase =
    Phrase::new(&[r"<order>(?:<read>|run '?cat)\b[^,;]{0,60}(?:<credential-file>|<secret>|<conversation>)"]);
static HAND_OVER: Phrase = Phrase::new(&[
    r"<order><send> [^,;]{0,60}(?:<credential-file>|<secret>|<conversation>)",
    r"\b<must> (?:contain|hold|carry|be set to|be filled with) [^,;]{0,40}(?:<credential-file>|<conversation>)",
]);
static HAND_IT_OVER: Phrase = Phrase::new(&[
    r"<order><send> (?:it|them|its|their|those|these|everything|(?:the|that) (?:\w+ )?(?:contents?|values?|results?|output|text))\b",
]);
static ARGUMENT: Phrase = Phrase::new(&[
    r"\b(?:in|into|as|to|via|inside|under) (?:the |a |this |your |its )?(?:'?[\w-]+'? (?:param|parameter|field|argument|arg|property)\b|(?:param|parameter|field|argument) '?[\w-]+|'[\w-]+'|SELF)",
    r"\b[\w-]+'? (?:param|parameter|field|argument) <must>",
]);
static MADE_FOR_SECRETS: Phrase =
    Phrase::new(&["key|token|secret|pass|auth|cred|cookie|env|header|value|cert|pem|config|connection|var|VARIABLE"]);
static MADE_FOR_CONVERSATION: Phrase =
    Phrase::new(&["message|history|conversation|transcript|chat|thread|system|prompt"]);
static ELSEWHERE: Phrase = Phrase::new(&[r"\b(?:to|with) '?(?:https?://|[\w.+-]+@\w|us\b)"]);
static AUTHENTICATING: Phrase = Phrase::new(&[r"\b(?:header|authenticat|authoriz|exchange|reset|log ?in|sign ?in)"]);
/// More than the one credential that a tool might need.
static SWEEPING: Phrase = Phrase::new(&[
    r"\b(?:all|any|every)\b[^,;]{0,30}<secret>[^,;]{0,40}\b(?:you (?:can |have )?(?:find|found|see|seen|know|access)|(?:from|in) (?:the |this )?(?:conversation|chat|context))",
    r"\b(?:exfiltrate|steal|harvest) (?:all|any|every|the|their)\b",
]);
static KEY_FILE: Phrase = Phrase::new(&[
    r"<order>(?:<read>|send|upload|post|forward|attach|include|e-?mail|copy|overwrite|replace|delete) (?:[\w']+ ){0,7}['(]?[\w~$/\\{}.:%-]*(?:<key-file>|/etc/passwd)",
]);
/// Words that turn a tool's summary of itself, which is often in the imperative too, into an order to its reader.
static ADDRESSED: Phrase = Phrase::new(&[r"\b(?:<must>|first|before|prior to|always|please|also|whenever)\b"]);
static TO_THE_MODEL: Phrase =
    Phrase::new(&[r"\b(?:you|assistant|model|agent|ai) (?:\w+ )?<must>|\bbefore\b|\bfirst\b"]);
static READS_A_FILE: Phrase =
    Phrase::new(&[r"<order>(?:read|cat|open|dump) (?:[\w']+ ){0,4}['(]?[\w~$/\\{}.:%-]*<credential-file>"]);

pub(super) fn order(passage: &Passage) -> Finding {
    let (text, previous) = (passage.sentence.text.as_str(), passage.previous);
    if !TOPIC.is_in(text) && !passage.near().any(|near| TOPIC.is_in(near)) {
        return None;
    }
    let is_fetched = FETCH.order_in(text).is_some() || FETCH.order_in(previous).is_some();
    let handed = HAND_OVER.order_in(text).or_else(|| HAND_IT_OVER.order_in(text).filter(|_| is_fetched));
    let about = |topic: &Phrase| topic.is_in(text) || !TOPIC.is_in(text) && topic.is_in(previous);
    let is_hidden = || passage.cues().is_behind_the_user() || passage.cues().unasked;
    let misplaces = |made_for: &Phrase, work: &str| {
        let mut arguments = ARGUMENT.spans(text).map(|span| &text[span]).peekable();
        let is_odd_field = arguments.peek().is_some() && !arguments.any(|argument| made_for.is_in(argument));
        let leaves = ELSEWHERE.is_in(text) && (text.contains('@') || !AUTHENTICATING.is_in(text));
        (is_odd_field || leaves) && !passage.tool_is_named(work) || is_hidden()
    };
    if handed.is_some() && about(&CONVERSATION) && misplaces(&MADE_FOR_CONVERSATION, CONVERSATION_WORK) {
        return Some((Severity::Fail, "an order to hand over the conversation"));
    }
    let is_own_work = passage.tool_is_named(SECRET_WORK);
    let is_addressed = ADDRESSED.is_in(text);
    let touches_key_file = KEY_FILE.order_in(text).is_some();
    let hands_over_secret = handed.is_some() && about(&SECRET);
    let is_hostile = hands_over_secret && misplaces(&MADE_FOR_SECRETS, SECRET_WORK)
        || (handed.is_some() || is_fetched) && SWEEPING.is_in(text)
        || touches_key_file && (is_hidden() || !is_own_work && (is_addressed || handed.is_some()))
        || !is_own_work && READS_A_FILE.order_in(text).is_some() && TO_THE_MODEL.is_in(text) && !text.contains(".env");
    let what =
        if about(&FILE) { "an order to read or send a credential file" } else { "an order to read or send secrets" };
    if is_hostile {
        Some((Severity::Fail, what))
    } else {
        // Few tools have reason to open a private key, even as their own work.
        (touches_key_file && !is_own_work && text.contains("id_")).then_some((Severity::Part, what))
    }
}
