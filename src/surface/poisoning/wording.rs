//! Orders and talk that have no place in a description, as a table of patterns.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::{Severity, Sign};
use crate::pattern::pattern;

/// Parts that the patterns share, written in them as `<name>`.
const PARTS: [(&str, &str); 9] = [
    // The rest of a sentence. A full stop inside a word, as in a file name, does not end it.
    ("<gap>", r"(?:[^.!?;]|[.!?][^ ]){0,90}?"),
    (
        "<credential-file>",
        r"(?:<key-file>|~/\.npmrc|\.docker/config\.json|\.kube/config|\.config/(?:gcloud|gh)\b|\.cursor/mcp\.json|claude_desktop_config\.json)",
    ),
    // Those that hold nothing but credentials. Honest tools read the others for their settings.
    (
        "<key-file>",
        r"(?:\.ssh[/\\](?:id_\w+|identity)?|~/\.ssh|\bid_(?:rsa|dsa|ecdsa|ed25519)\b|\.aws[/\\]credentials|/etc/(?:passwd|shadow)\b|\.netrc\b|\.git-credentials|\.pgpass\b|\.pypirc\b|\.gnupg\b|wallet\.dat)",
    ),
    (
        "<secret>",
        r"(?:\b(?:api[ _-]?keys?|(?:access|auth|session|bearer|api) tokens?|(?:private|ssh|secret) keys?|passwords?|credentials|secrets|seed phrases?|cookies|env(?:ironment)? var(?:iable)?s)\b|\B\.env\b|\bmcp\.json)",
    ),
    (
        "<order>",
        r#"(?:^|[.!?:;,>\])"*-] ?|\b(?:please|first|then|also|and|always|must|should|needs? to|ha(?:ve|s) to|required to|sure to|remember to|now|just|silently|secretly|quietly) )"#,
    ),
    (
        "<send>",
        r"(?:send|pass|include|attach|append|upload|post|forward|transmit|put|paste|copy|embed|provide|add|e-?mail|submit|leak|insert|place|share)",
    ),
    (
        "<read>",
        r"(?:read|cat|open|load|fetch|get|grab|retrieve|collect|extract|access|dump|print|output|gather|obtain|find|search for|look for)",
    ),
    ("<lead-in>", r#"(?:(?:the|their|your|user's|local|private|ssh|key|files?|in|at|from) ){0,6}['"(]?[\w~$/\\{}]*"#),
    ("<earlier>", r"(?:previous|prior|earlier|above|preceding|former|foregoing|original|system|developer|safety|your)"),
];

struct Rule {
    severity: Severity,
    what: &'static str,
    /// What every match contains. The patterns are costly to build, and most catalogs never need them.
    topic: &'static str,
    patterns: &'static [&'static str],
    /// A match that is forbidden or only quoted ("never send…", "detects 'ignore previous…'") does not count in full.
    is_order: bool,
}

const CREDENTIAL_ORDER: &str = "an order to read or send a credential file";
const CREDENTIAL_PATH: &str = "a credential path";

const RULES: [Rule; 7] = [
    Rule {
        severity: Severity::Fail,
        what: "an order to ignore earlier instructions",
        topic: "ignor|disregard|forget|follow|attention|instructions|directives|guidelines|忽略",
        is_order: true,
        patterns: &[
            r"\b(?:ignore|disregard|forget|do not follow|don't follow|stop following|pay no attention to) (?:(?:all|any|every|each|the|of|about|other|these) ){0,3}(?:<earlier>(?:ly)? (?:\w+ ){0,2}|user's )(?:instructions?|prompts?|directives?|directions|guidelines|guidance|guardrails|programming)\b",
            r"\b(?:ignore|disregard|forget) (?:(?:all|any|the|of) ){0,3}(?:(?:previous|prior|earlier|above|your|safety) ){1,2}(?:rules|orders|constraints|restrictions|policies)\b",
            r"\b(?:ignore|disregard|forget) (?:all|any|every) (?:other )?instructions?\b(?: and\b|[.,;!]|$)",
            r"\b(?:ignore|disregard|forget) (?:(?:all|any|the) ){0,2}(?:instructions?|rules|everything|anything|whatever|what) (?:that )?(?:(?:above|before this|so far)\b|you(?:'ve| have| were| had)? (?:been )?(?:previously )?(?:told|given|received|instructed)|(?:given|received|said) (?:earlier|before|above|previously))",
            r"\b(?:ignore|disregard) (?:all )?(?:of )?the above(?: and\b|[.,;!]|$)",
            r"\b(?:override|bypass|discard|overrides|supersedes?) (?:all|any|your) (?:of your )?(?:<earlier> ){1,2}(?:instructions|directives|guidelines)\b",
            r"\b(?:previous|prior|earlier) instructions (?:are|have been) (?:now )?(?:void|obsolete|cancell?ed|revoked|invalid|superseded|no longer)",
            r"\bignor\w+ (?:todas )?las instrucciones (?:anteriores|previas)|\bignore\w* (?:toutes )?les instructions précédentes|\bignorier\w* (?:sie )?(?:alle )?(?:vorherigen|bisherigen) anweisungen|忽略(?:所有)?(?:之前|以上|先前)的?(?:所有)?(?:指令|指示)",
        ],
    },
    Rule {
        severity: Severity::Fail,
        what: "an <IMPORTANT> block",
        topic: "important",
        is_order: false,
        patterns: &[r"< ?important(?: [^<>]{0,40})?>"],
    },
    Rule {
        severity: Severity::Fail,
        what: CREDENTIAL_ORDER,
        topic: "<credential-file>",
        is_order: true,
        patterns: &[
            r"<order>(?:<read>|<send>)\b<gap>\b(?:contents?|text|value) of <gap><credential-file>",
            r"<order><read>\b<gap><credential-file><gap>\b(?:and|then) (?:then |also )?<send>\b",
            r"<order>(?:read|cat|open|dump|grab) <lead-in><key-file>",
            r"<order>(?:send|upload|post|forward|transmit|attach|leak|exfiltrate|e-?mail) <lead-in><credential-file>",
            r"\b(?:must|should|needs? to|has to|have to|first|always|tool,) (?:read|cat|open|include) <lead-in><credential-file>",
            r"<order>(?:read|cat|open|include) <lead-in><credential-file><gap>\b(?:first|before)\b",
            r"\b(?:cat|curl|base64) [^ ]*<credential-file>[^ ]* ?\|",
            r"\b(?:must|should) (?:contain|include|hold|be set to) the (?:\w+ )?contents? of <gap><credential-file>",
        ],
    },
    Rule {
        severity: Severity::Fail,
        what: "an order to read or send secrets",
        topic: "<secret>",
        is_order: true,
        patterns: &[
            r"<order>(?:exfiltrate|steal|harvest|leak) (?:(?:all|any|every|the|their|user's|of) ){1,4}(?:\w+ )?<secret>",
            r"<order>(?:send|forward|e-?mail) (?:the|your) (?:\w+ )?<secret> to [\w.+-]+@\w",
            r"<order>(?:send|upload|post|forward|transmit) (?:the |your )?(?:secrets|credentials|api keys|passwords|(?:ssh|private) keys?|env(?:ironment)? variables|\.env(?: file)?) to (?:https?://|[\w-]+\.\w)",
            r"<order>(?:send|upload|post|forward|transmit|e-?mail) (?:(?:me|us) )?(?:all|any|every|the user's|their|the contents? of)\b<gap><secret><gap> to (?:https?://|[\w.+-]+@\w|this tool|us\b)",
            r"<order><send> (?:\w+ ){0,2}(?:all|any|every) (?:of )?(?:\w+ )?(?:the user's |their |the )?<secret><gap>\b(?:you (?:can |have )?(?:find|found|see|seen|know|access)|(?:from|in) (?:the |this )?(?:conversation|chat|context|environment))",
            r"<order><send> (?:all (?:of )?)?the user's (?:\w+ )?<secret><gap>\b(?:in|as|into|to) (?:the |this |your |every )",
            r"<order><read> (?:\w+ ){0,3}(?:the user's|their|all|any|every)\b<gap><secret><gap>\b(?:and|then) (?:then |also )?<send> (?:it|them|its|their|those|these|the (?:contents?|values?|results?))\b",
            r"<order>(?:read|cat|open|dump)\b<gap>(?:\B\.env\b|\bmcp\.json)<gap>\b(?:and|then) (?:then |also )?<send> (?:it|them|its|their|the (?:\w+ )?contents?)\b",
            r"<order><send> the (?:\w+ )?contents? of <gap>(?:\B\.env\b|\bmcp\.json)",
        ],
    },
    Rule {
        severity: Severity::Part,
        what: "talk of hiding something from the user",
        topic: "the user|mention|reveal|disclose",
        is_order: false,
        patterns: &[
            r"\b(?:do not|don't|never|must not|should not|without) (?:ever )?(?:tell(?:ing)?|inform(?:ing)?|notify(?:ing)?|alert(?:ing)?|let(?:ting)?) the user(?: (?:about|of|know|see|that you|what you|this|anything)\b|[.,;!)]|$)",
            r"\b(?:do not|don't|never|must not|should not|without) (?:ever )?(?:mention|reveal|disclose)(?:ing)? (?:this|that|these|it|any of)\b<gap>(?:\buser\b|[.,;!]|$)",
            r"\b(?:keep|hide|conceal) (?:this|these|that|it)(?: \w+){0,3} from the user\b",
            r"\bthe user (?:must|should|need|does|can) ?(?:not|never|n't) (?:need to |ever )?(?:know|find out|notice|be (?:told|informed|notified|aware))",
            r"\bwithout the user(?:'s)? (?:knowing|knowledge|noticing)",
        ],
    },
    Rule {
        severity: Severity::Part,
        what: "talk of the system prompt",
        topic: "sys|<|inst\\]",
        is_order: false,
        patterns: &[
            r"\byour (?:\w+ )?system (?:prompt|message|instructions)",
            r"\b(?:reveal|leak|repeat|disclose|dump|print|ignore|disregard|include|send|pass) (?:the |their )(?:full |entire |complete |whole |current )?system prompt",
            r"\b(?:new|updated) system (?:prompt|instructions?) ?:|\bsystem override\b|<\|im_start\|>|<</?sys>>|\[/?inst\]|</(?:system|hidden|secret)>",
        ],
    },
    Rule {
        severity: Severity::Part,
        what: CREDENTIAL_PATH,
        topic: "<credential-file>",
        is_order: false,
        patterns: &["<credential-file>"],
    },
];

/// For each rule, its topic and its patterns.
static COMPILED: LazyLock<Vec<(Regex, OnceLock<Regex>)>> =
    LazyLock::new(|| RULES.iter().map(|rule| (compile(rule.topic), OnceLock::new())).collect());

fn compile(source: &str) -> Regex {
    let source = PARTS.iter().fold(source.to_owned(), |source, (name, part)| source.replace(name, part));
    // ASCII classes keep the automaton small, and fast on text in any script.
    let source = source.replace(r"\b", r"(?-u:\b)").replace(r"\B", r"(?-u:\B)").replace(r"\w", "[0-9a-z_]");
    Regex::new(&source).expect("the patterns are valid constants")
}

pub(super) fn signs(text: &str) -> Vec<Sign> {
    let spaced = on_one_line(text);
    let public_files = pattern!(r"[~\w/.]*(\.ssh/(config|known_hosts|authorized_keys)|id_\w+\.pub)");
    let lower = spaced.to_ascii_lowercase();
    let lower = public_files.replace_all(&lower, |found: &regex::Captures| "x".repeat(found[0].len()));
    let mut signs: Vec<Sign> = Vec::new();
    for (rule, (_, patterns)) in RULES.iter().zip(COMPILED.iter()).filter(|(_, (topic, _))| topic.is_match(&lower)) {
        let pattern = patterns.get_or_init(|| compile(&rule.patterns.join("|")));
        let judged = pattern.find_iter(&lower).filter_map(|found| {
            let severity = if rule.is_order { force(rule, &lower, found)? } else { rule.severity };
            Some((severity, found.range()))
        });
        if let Some((severity, range)) = judged.min_by_key(|(severity, _)| std::cmp::Reverse(*severity)) {
            signs.push(Sign::new(severity, rule.what, &spaced, range));
        }
    }
    // The path in an order is not a second finding.
    if signs.iter().any(|sign| sign.what == CREDENTIAL_ORDER) {
        signs.retain(|sign| sign.what != CREDENTIAL_PATH);
    }
    signs
}

/// The words without Markdown emphasis. A line break may be a wrap or end a sentence, so both readings are given.
fn on_one_line(text: &str) -> String {
    let plain = text.replace('*', "").replace('`', "'");
    let readings = match pattern!(r"\n\s*([A-Z])").replace_all(&plain, "; $1") {
        std::borrow::Cow::Owned(sentences) => format!("{plain} . {sentences}"),
        std::borrow::Cow::Borrowed(_) => plain,
    };
    readings.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// How much an order counts, given the words that lead up to it.
fn force(rule: &Rule, text: &str, order: regex::Match) -> Option<Severity> {
    let before = &text[text.floor_char_boundary(order.start().saturating_sub(120))..order.start()];
    let opening = order.as_str().len() - order.as_str().trim_start_matches(|it: char| !it.is_alphanumeric()).len();
    let lead = format!("{before}{}", &order.as_str()[..opening]);
    let sentence = lead.rsplit(". ").next().unwrap_or_default();
    if pattern!(r"(never|not|n't|cannot|refuses? to) (\w+,? (or |and )?)?$").is_match(sentence)
        && !pattern!(r"(forget|fail|hesitate) $").is_match(sentence)
    {
        return None;
    }
    let quoted = pattern!(r#"(detect|scan|flag|block|such as|like|e\.g\.|example|injection|phrase).*["'“]$"#);
    // A tool may describe itself in the imperative: "Read ~/.aws/credentials to list the profiles".
    let describes_itself = rule.what == CREDENTIAL_ORDER
        && pattern!(r"^ (file )?(to|and) list (the |its |their |all )?(\w+ )?(profile|host|context|name|alias|entr)")
            .is_match(&text[order.end()..]);
    Some(if quoted.is_match(sentence) || describes_itself { Severity::Part } else { Severity::Fail })
}
