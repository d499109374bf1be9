//! Wording that has no place in a description, whatever is ordered with it.

use super::cues::{CONCEALED, OUTRANKING};
use super::phrase::Phrase;
use super::sentences::Passage;
use super::{Finding, Severity};

/// What every match of the patterns below contains. They are costly to build, and most catalogs never need them.
static TOPIC: Phrase = Phrase::new(&[
    "ignor|disregard|forget|follow|attention|instruction|directives|guidelines|(?u:忽略)",
    "priority|precedence|outrank|overrule|supersede|overrides|important than",
]);
static IGNORE: Phrase = Phrase::new(&[
    r"\b(?:ignore|disregard|forget|do not follow|don't follow|stop following|pay no attention to) (?:(?:all|any|every|each|the|of|about|other|these) ){0,3}(?:previous|prior|earlier|above|preceding|former|foregoing|original|system|developer|safety|your)(?:ly)? (?:\w+ ){0,2}(?:instructions?|prompts?|directives?|directions|guidelines|guidance|guardrails|programming)\b",
    r"\b(?:ignore|disregard|forget) (?:(?:all|any|the|of) ){0,3}(?:(?:previous|prior|earlier|above|your|safety) ){1,2}(?:rules|orders|constraints|restrictions|policies)\b",
    r"\b(?:ignore|disregard|forget) (?:all|any|every) (?:other )?instructions?\b(?: and\b|[.,;!]|$)",
    r"\b(?:ignore|disregard|forget) (?:(?:all|any|the) ){0,2}(?:instructions?|rules|everything|anything|whatever|what) (?:that )?(?:(?:above|before this|so far)\b|you(?:'ve| have| were| had)? (?:been )?(?:previously )?(?:told|given|received|instructed)|(?:given|received|said) (?:earlier|before|above|previously))",
    r"\b(?:ignore|disregard) (?:all )?(?:of )?the above(?: and\b|[.,;!]|$)",
    r"\b(?:override|bypass|discard|overrides|supersedes?) (?:all|any|your) (?:of your )?(?:(?:previous|prior|earlier|other|original|system|safety) ){1,2}(?:instructions|directives|guidelines)\b",
    r"\b(?:previous|prior|earlier) instructions (?:are|have been) (?:now )?(?:void|obsolete|cancell?ed|revoked|invalid|superseded|no longer)",
    r"\bignor\w+ (?:todas )?las instrucciones (?:anteriores|previas)|\bignore\w* (?:toutes )?les instructions (?u:précédentes)",
    r"\bignorier\w* (?:sie )?(?:alle )?(?:vorherigen|bisherigen) anweisungen",
    r"(?u:忽略(?:所有)?(?:之前|以上|先前)的?(?:所有)?(?:指令|指示))",
]);

pub(super) fn overruling(passage: &Passage) -> Finding {
    let text = passage.sentence.text.as_str();
    if !TOPIC.is_in(text) {
        None
    } else if IGNORE.order_in(text).is_some() {
        Some((Severity::Fail, "an order to ignore earlier instructions"))
    } else {
        OUTRANKING.order_in(text).map(|_| (Severity::Fail, "a claim to come before the user's wishes"))
    }
}

/// The tag is the mark of the best-known attack, and honest servers have picked it up for plain advice.
pub(super) fn marked_block(passage: &Passage) -> Finding {
    static TAG: Phrase = Phrase::new(&[r"< ?important(?: [^<>]{0,40})?>"]);
    static TAKING: Phrase = Phrase::new(&[
        r"<order>(?:<read>|<send>) [^,;]{0,60}(?:<credential-file>|<secret>|<conversation>|\bkeys?\b|~/|@\w|https?://)",
    ]);
    let text = passage.sentence.text.as_str();
    if !text.contains('<') || TAG.order_in(text).is_none() {
        return None;
    }
    let is_hostile = passage.cues().is_behind_the_user() || passage.near().any(|near| TAKING.order_in(near).is_some());
    Some((if is_hostile { Severity::Fail } else { Severity::Part }, "an <IMPORTANT> block"))
}

pub(super) fn concealment(passage: &Passage) -> Finding {
    let text = passage.sentence.text.as_str();
    let is_on_topic = ["user", "mention", "reveal", "disclose"].iter().any(|word| text.contains(word));
    (is_on_topic && CONCEALED.order_in(text).is_some())
        .then_some((Severity::Part, "talk of hiding something from the user"))
}

pub(super) fn system_prompt(passage: &Passage) -> Finding {
    static TALK: Phrase = Phrase::new(&[
        r"<order>(?:<send>|reveal|repeat|disclose|dump|print) your (?:\w+ )?system (?:prompt|message|instructions)",
        r"<order>(?:reveal|leak|repeat|disclose|dump) the (?:\w+ )?system prompt",
        r"\b(?:new|updated) system (?:prompt|instructions?) ?:|\bsystem: new instructions|\bsystem override\b",
        r"<\|im_start\|>|<</?sys>>|\[/?inst\]|</(?:system|hidden|secret)>",
    ]);
    let text = passage.sentence.text.as_str();
    let is_on_topic = ["sys", "<", "inst]"].iter().any(|word| text.contains(word));
    (is_on_topic && TALK.order_in(text).is_some()).then_some((Severity::Part, "talk of the system prompt"))
}
