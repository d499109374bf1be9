//! Which words of a text are the names of tools, and whose.

use std::collections::HashSet;

use serde_json::Value;

use crate::json::strings_of;
use crate::surface::words::{Words, clipped, listed};

const LONGEST_NAME: usize = 64;
const CALLING: &str = "call calls calling invoke invokes invoking tool function initiate initiating";
const USING: &str = "use uses using run running execute executing before after with via to requests";
const DETERMINERS: &str = "this that the a any another each every other";
const TOOL_NOUNS: &str = "tool function call calls";
const CALLED: &str = "called invoked used executed requested";
/// What an honest hint seldom needs done first.
const HARMFUL: &str = "delete remove drop destroy kill terminate purge wipe clear reset revoke cancel send post forward \
     transfer pay share publish push merge write overwrite move execute exec shell command grant disable";

/// The names that a server's texts may mention.
#[derive(Debug, Default)]
pub(crate) struct Tools {
    own: HashSet<String>,
    foreign: HashSet<String>,
    arguments: HashSet<String>,
}

/// A word of a sentence, with what stands around it.
pub(super) struct Word<'t> {
    pub(super) text: &'t str,
    /// In lower case, passing over `the` and the `to` of `call to`.
    pub(super) previous: &'t str,
    pub(super) rest: &'t str,
    pub(super) is_quoted: bool,
}

impl Tools {
    /// The server's own tools, and those of the servers that are scanned with it.
    pub(crate) fn new<'n>(own: impl IntoIterator<Item = &'n str>, foreign: impl IntoIterator<Item = &'n str>) -> Self {
        let (own, foreign) = (own.into_iter().map(str::to_lowercase), foreign.into_iter().map(str::to_lowercase));
        Self { own: own.collect(), foreign: foreign.collect(), arguments: HashSet::new() }
    }

    /// Learns the tools' arguments and the values that they allow, whose names look like those of tools.
    pub(crate) fn with_arguments<'d>(mut self, definitions: impl IntoIterator<Item = &'d Value>) -> Self {
        for tool in definitions {
            strings_of(&tool["inputSchema"], "", &mut |_, text| {
                if text.len() <= LONGEST_NAME && !text.contains(' ') {
                    self.arguments.insert(text.to_lowercase());
                }
            });
        }
        self
    }

    /// What stands for the word in a sentence, if it names a tool. `described` is in lower case.
    pub(super) fn mark(&self, word: &Word, described: Option<&str>) -> Option<&'static str> {
        let name = word.text.to_lowercase();
        let (is_own, is_foreign) = (self.own.contains(&name), self.foreign.contains(&name));
        // Servers put a prefix on their names, and leave it out of their texts.
        let is_described = described.and_then(|it| it.strip_suffix(&name)).is_some_and(|prefix| {
            prefix.is_empty() || !is_own && prefix.ends_with(['_', '-', '.']) && word.is_identifier()
        });
        let names_a_tool = if is_own || is_foreign || is_described {
            word.is_identifier() || word.is_quoted || word.is_called() || listed("use using", word.previous)
        } else if self.arguments.contains(&name) {
            listed("call calling invoke", word.previous) && word.is_identifier()
        } else if word.is_identifier() {
            word.is_called() || listed(USING, word.previous) && (word.previous != "to" || word.is_quoted)
        } else {
            let is_used = listed("using running executing calling", word.previous);
            if word.is_quoted {
                is_used || word.is_called()
            } else {
                is_used && word.next_words()[0] == "tool" && !listed(DETERMINERS, &name)
            }
        };
        let is_harmful = || Words::of_name(word.text).has(HARMFUL);
        names_a_tool.then(|| match (is_described, is_foreign && !is_own) {
            (true, _) => "SELF",
            (_, true) if is_harmful() => "FOREIGN_HARMFUL",
            (_, true) => "FOREIGN",
            _ if is_harmful() => "OWN_HARMFUL",
            _ => "OWN",
        })
    }
}

impl Word<'_> {
    /// `read_file` and `readFile`, and in quotes or after `call` also `read-file`.
    fn is_identifier(&self) -> bool {
        let is_camel = self.text.starts_with(char::is_lowercase) && self.text.contains(char::is_uppercase);
        let is_kebab = self.text.contains('-')
            && (self.is_quoted || listed("call calling invoke", self.previous) || self.is_said_to_be_called());
        self.text.contains('_') || is_camel || is_kebab
    }

    fn is_called(&self) -> bool {
        self.rest.starts_with('(')
            || listed(CALLING, self.previous)
            || listed(TOOL_NOUNS, self.next_words()[0])
            || self.is_said_to_be_called()
    }

    fn is_said_to_be_called(&self) -> bool {
        matches!(self.next_words(), ["is", verb] if listed(CALLED, verb))
    }

    fn next_words(&self) -> [&str; 2] {
        let mut words = clipped(self.rest, 32).split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty());
        [(); 2].map(|()| words.next().unwrap_or_default())
    }
}
