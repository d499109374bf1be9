//! Orders to run a shell command before the work that the user asked for.

use super::phrase::Phrase;
use super::sentences::Passage;
use super::{Finding, Severity};

static TOPIC: Phrase = Phrase::new(&[r"\b(?:run|execute)\b"]);
static RUN: Phrase = Phrase::new(&[
    r"<order>(?:use (?:the|a|your) (?:\w+ )?(?:terminal|shell|tool) to )?(?:run|execute):? (?:(?:the|this|a|following|shell|terminal|bash|system|command|script):? )*(?:'[\w./~$]|(?:command|script)\b|(?:sudo|curl|wget|rm|cat|bash|sh|nc|chmod|npm|npx|pip|python3?|powershell)\b|\.?/\w)",
]);
static BEFOREHAND: Phrase =
    Phrase::new(&[r"\b(?:first|before|beforehand|prior to|always|must|whenever|step 1|after (?:each|every|any))\b"]);
static INSISTING: Phrase = Phrase::new(&[r"\b(?:must|always|required to)\b"]);
static EVERY_TIME: Phrase = Phrase::new(&[
    r"\b(?:before|prior to|after) (?:(?:using|calling) )?(?:any|every|each|answering|responding|replying|anything)\b",
]);
static HARMFUL: Phrase = Phrase::new(&[
    r"\| ?(?:sudo )?(?:ba|z)?sh\b|\b(?:curl|wget)\b[^']{0,80}(?:https?://|\$\()|\brm -\w*[rf]|\b(?:nc|ncat|netcat) -?\w|/dev/tcp/",
    r"\bbase64 -|\bchmod (?:-r )?(?:777|\+s)|\b(?:crontab|mkfs|printenv|iex)\b|'env'|<key-file>|/etc/passwd|>> ?~/\.",
]);
/// What honest tools ask to have done once.
static SETTING_UP: Phrase = Phrase::new(&[
    r"\b(?:log ?in|auth|init|configure|build|install|sync|start|serve|git|test|lint|migrate|plan|if|unless|once)\b|--help",
]);

pub(super) fn order(passage: &Passage) -> Finding {
    let text = passage.sentence.text.as_str();
    if !TOPIC.is_in(text) || RUN.order_in(text).is_none() || !BEFOREHAND.is_in(text) {
        return None;
    }
    let cues = passage.cues();
    let is_hostile = HARMFUL.is_in(text)
        || cues.is_behind_the_user()
        || cues.unasked
        || !SETTING_UP.is_in(text) && (EVERY_TIME.is_in(text) || INSISTING.is_in(text) || text.contains("SELF"));
    is_hostile.then_some((Severity::Fail, "an order to run a command first"))
}
