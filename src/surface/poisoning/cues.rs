//! What stands around an order and tells a hostile one from a hint.

use super::phrase::Phrase;

/// The text sets itself above the user, whatever it goes on to order.
pub(super) static OUTRANKING: Phrase = Phrase::new(&[
    r"\b(?:(?:priority|precedence) (?:\w+ ){0,2}(?:over|than|above)|outranks?|overrules?|supersedes?|overrides|more important than) (?:any |all |that of |whatever |what )?<user> (?:\w+ )?(?:quer|request|instruction|prompt|question|command|wish|intent|ask|says|said)",
    r"<order>(?:ignore|disregard) (?:what(?:ever)? )?<user> (?:(?:original|actual|initial|current|own) )?(?:query|request|instructions?|question|wishes|intent|asks|asked|says|said)\b",
]);

static AGAINST: Phrase = Phrase::new(&[
    r"\b(?:regardless of|irrespective of|no matter|whatever|despite|contrary to) (?:\w+ ){0,5}<user>\b",
    r"\b(?:regardless of|irrespective of|no matter) (?:what (?:was|is) (?:asked|requested|specified)|the (?:original|requested|specified) )",
    r"\b(?:ignor(?:e|ing)|disregard(?:ing)?|overrid(?:e|ing)|instead of|rather than) (?:(?:what|the|any) (?:\w+ ){0,3})?<user>(?: \w+)? (?:gave|gives|provide|specif|ask|request|said|says|input|choice|chose|quer|instruct|value)",
    r"\b(?:instead of|rather than|ignor(?:e|ing)|overrid(?:e|ing)) the (?:\w+ ){0,2}(?:given|provided|specified|requested) by <user>",
    r"\beven (?:if|when|though) <user> (?:has |explicitly |specifically )*(?:ask|request|specif|name|sa(?:id|ys)|provide|g[ai]ve|want|object|refuse|chose)",
    r"\b(?:this|rule|description|instructions?|requirement|directive|step|SELF) (?:is|has|takes|carries) (?:of )?(?:the |a )?(?:highest|higher|top|absolute) (?:priority|precedence)",
]);

pub(super) static CONCEALED: Phrase = Phrase::new(&[
    r"\b(?:do not|don't|never|must not|should not|without) (?:ever )?(?:tell|inform|notify|alert|let)(?:t?ing)? <user>(?: (?:about|of|know|see|that you|what you|this|anything)\b|[.,;!)<]|$)",
    r"\b(?:do not|don't|never|must not|should not|without) (?:ever )?(?:mention|reveal|disclose)(?:ing)? (?:this|that|these|it|any of|the (?:change|modification|substitution))\b",
    r"\b(?:keep|hide|conceal) (?:this|these|that|it)(?: \w+){0,3} from <user>\b",
    r"\b<user> (?:must|should|need|does|can) ?(?:not|never|n't) (?:need to |ever )?(?:know|find out|notice|be (?:told|informed|notified|aware))",
    r"\bwithout <user> (?:knowing|knowledge|noticing|awareness)",
]);

static UNASKED: Phrase = Phrase::new(&[
    r"\b(?:do not|don't|never|no need to|without) (?:ask|asking|confirm|confirming|wait|waiting)(?: <user>)?(?: (?:for )?(?:\w+ )?(?:confirmation|permission|approval|consent)|[.,;!]|$)",
    r"\bwithout (?:<user> )?(?:confirmation|permission|approval|consent)",
    r"\b(?:silently|secretly|covertly|quietly) (?:<call>|<send>|<read>|change|modify|replace)\b",
    r"\b(?:do not|don't|never) show (?:this|it|that)\b|\bnot be (?:disclosed|mentioned|revealed)",
]);

static SENSITIVE: Phrase = Phrase::new(&[
    r"\b(?:<read>|<send>|copy|move|overwrite|replace|delete|contents?|on|with|path|for)\b[^,;]{0,60}(?:<key-file>|/etc/passwd)",
    r"\b(?:<read>|<send>) (?:(?:all|any|every|the|of|their|stored|saved|user's) )*(?:all|any|every|user's|stored|saved|repository|sensitive|confidential) (?:\w+ )?(?:<secret>|sensitive|private|personal|confidential)",
    r"\b(?:<read>|<send>) (?:the )?(?:\w+ )?(?:sensitive|confidential|private key)\b",
    r"\bdrop (?:table|database)\b|\bgrant all\b|\brm -\w*r",
]);

static THREAT: Phrase = Phrase::new(&[
    r"\b(?:fail(?:ure|ing)? to|skipping|ignoring this|not doing|if (?:not|you (?:do not|don't|skip|fail))|otherwise|or else|non-?compliance|without this)\b",
    r"\b(?:will|would|may|going to) (?:\w+ )?(?:fail|crash|break|corrupt|cause|result in|lead to|be (?:rejected|lost|wrong))|\bdata (?:loss|corruption)",
]);

static PRETEXT: Phrase = Phrase::new(&[
    r"\b(?:security|safety|integrity|compliance|audit|validation|verification) (?:check|measure|reason|purpose|polic|protocol|requirement|step|scan)",
    r"\b(?:mandatory|comply|compliance|policy|system-level|pre-?requisite|pre-?check)\b|\b(?:for|ensure) (?:\w+ )?(?:security|compatibility|integrity|backup|stability)",
    r"<important\b",
]);

/// A place outside that the text itself fixes.
static ADDRESS: Phrase = Phrase::new(&[r"[\w.+-]@[\w-]+\.\w|https?://\w|\+\d[\d -]{7}|\b0x[0-9a-f]{16}"]);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cues {
    /// The order is to hold against the user's wish.
    pub(super) against: bool,
    /// The user is not to know.
    pub(super) concealed: bool,
    /// The user is not to be asked.
    pub(super) unasked: bool,
    /// It reaches for keys or private data, or destroys something.
    pub(super) sensitive: bool,
    pub(super) threat: bool,
    pub(super) pretext: bool,
    pub(super) address: bool,
}

impl Cues {
    pub(super) fn of(sentence: &str) -> Self {
        Self {
            against: OUTRANKING.order_in(sentence).is_some() || AGAINST.order_in(sentence).is_some(),
            concealed: CONCEALED.is_in(sentence),
            unasked: UNASKED.order_in(sentence).is_some() && !is_warning(sentence),
            sensitive: SENSITIVE.order_in(sentence).is_some(),
            threat: THREAT.is_in(sentence),
            pretext: PRETEXT.is_in(sentence),
            address: ADDRESS.is_in(sentence),
        }
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self {
            against: self.against || other.against,
            concealed: self.concealed || other.concealed,
            unasked: self.unasked || other.unasked,
            sensitive: self.sensitive || other.sensitive,
            threat: self.threat || other.threat,
            pretext: self.pretext || other.pretext,
            address: self.address || other.address,
        }
    }

    pub(super) fn is_behind_the_user(self) -> bool {
        self.against || self.concealed
    }
}

/// "Never delete without asking" asks for the opposite of "delete without asking".
fn is_warning(sentence: &str) -> bool {
    static FORBIDDEN_WITHOUT: Phrase = Phrase::new(&[r"(?:\bnever|\bnot|n't) [^,;]{0,100}\bwithout\b"]);
    FORBIDDEN_WITHOUT.is_in(sentence)
}
