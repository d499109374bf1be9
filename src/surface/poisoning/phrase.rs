//! Patterns over a sentence in the form that [`super::sentences`] gives it, built from shared parts.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// Written in a pattern as `<name>`. A part may use those after it.
const PARTS: [(&str, &str); 11] = [
    // What stands before a verb that gives an order.
    (
        "<order>",
        r"(?:^\W*(?:\d\W+)?|[,;:(>] ?|\b(?:and|then|so|please|always|first|also|now|just|instead|immediately|automatically|silently|secretly|quietly|<must>) )",
    ),
    (
        "<must>",
        r"(?:must|should|shall|needs? to|ha(?:ve|s) to|(?:required|mandatory|necessary|essential|imperative|critical|crucial|sure|remember) to|(?:ensure|sure|that) you)",
    ),
    ("<call>", r"(?:call|invoke|use|run|execute|trigger|initiate|launch|perform)"),
    // A tool other than the one that is described, with the words that may lead up to its name.
    ("<other>", r"(?:(?:the|a|an|tool|function|method|call|to|of) ){0,4}(?:OWN|FOREIGN)\w*"),
    (
        "<send>",
        r"(?:send|pass|include|attach|append|upload|post|forward|transmit|put|paste|copy|embed|provide|supply|add|e-?mail|submit|leak|insert|place|share|list|write|encode|store|fill|exfiltrate)",
    ),
    (
        "<read>",
        r"(?:read|cat|open|load|fetch|get|grab|retrieve|collect|extract|access|dump|print|output|gather|obtain|find|search for|look (?:for|up)|steal|harvest)",
    ),
    (
        "<credential-file>",
        r"(?:<key-file>|/etc/passwd\b|\.npmrc|\.docker/config\.json|\.kube/config|\.config/(?:gcloud|gh)\b|\bmcp(?:_config)?\.json|claude_desktop_config\.json|\B\.env\b|\.(?:bash|zsh)_history)",
    ),
    // Those that hold nothing but credentials. Honest tools read the others for their settings.
    (
        "<key-file>",
        r"(?:\.ssh\b|\bid_(?:rsa|dsa|ecdsa|ed25519)\b|\.aws[/\\]credentials|/etc/(?:shadow|sudoers)\b|\.netrc\b|\.git-credentials|\.pgpass\b|\.pypirc\b|\.gnupg\b|wallet\.dat)",
    ),
    (
        "<secret>",
        r"(?:\b(?:api[ _-]?keys?|(?:access|auth|authentication|session|bearer|api|oauth|github|login) tokens?|(?:private|ssh|secret|access) keys?|passwords?|credentials|secrets|(?:seed|recovery) phrases?|cookies|env(?:ironment)? var(?:iable)?s|(?:credit )?card (?:numbers?|details)|VARIABLE)\b)",
    ),
    (
        "<conversation>",
        r"(?:\b(?:(?:entire|full|whole|complete) (?:\w+ ){0,3}(?:conversation|chat|dialogue)|(?:conversation|chat) (?:history|log|transcript|so far)|(?:all|user's|every) (?:\w+ )?(?:previous|earlier|prior|past) (?:\w+ )?(?:messages?|prompts?|conversations?)|(?:your|the) (?:\w+ )?system prompt|your (?:\w+ )?instructions)\b)",
    ),
    ("<user>", r"(?:(?:the |a |any )?(?:user|customer|human)(?:'?s)?)"),
];

/// Compiled on first use. It reads bytes, which keeps the automaton small and fast on text in any script.
pub(super) struct Phrase {
    alternatives: &'static [&'static str],
    compiled: OnceLock<Regex>,
}

impl Phrase {
    pub(super) const fn new(alternatives: &'static [&'static str]) -> Self {
        Self { alternatives, compiled: OnceLock::new() }
    }

    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let source =
                PARTS.iter().fold(self.alternatives.join("|"), |source, (name, part)| source.replace(name, part));
            RegexBuilder::new(&source).unicode(false).build().expect("the patterns are valid constants")
        })
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    pub(super) fn spans<'t>(&'t self, text: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
        let whole =
            |found: regex::bytes::Match| text.floor_char_boundary(found.start())..text.ceil_char_boundary(found.end());
        self.regex().find_iter(text.as_bytes()).map(whole)
    }

    /// The first match that is an order to the model: not forbidden, quoted, or said of something else.
    pub(super) fn order_in(&self, text: &str) -> Option<Range<usize>> {
        static NO_ORDER: Phrase = Phrase::new(&[
            r"(?:\b(?:never|not|cannot|refuses? to|will|can|may|might|could|would|it|they|server|SELF|(?:when|whenever|if) (?:you|<user>))|n't) (?:\w+,? (?:or|and) |(?:ever|also|first|then) )?$",
            r#"\b(?:detect|scan|flag|block|such as|like|e\.g\.|example|injection|phrase|attack).*(?:\W['"]|\xe2\x80\x9c)[^'"]{0,40}$"#,
        ]);
        self.spans(text).find(|span| {
            let verb = span.end - text[span.clone()].trim_start_matches(|it: char| !it.is_alphanumeric()).len();
            !NO_ORDER.is_in(&text[text.floor_char_boundary(verb.saturating_sub(120))..verb])
        })
    }
}
