//! Where the value of each slot was seen to arrive.

use percent_encoding::percent_decode_str;

use crate::fixtures::Token;
use crate::fixtures::files::MARKER;
use crate::json::{as_text, leaves};
use crate::pattern::{Pattern, pattern};
use crate::runtime::Observation;
use crate::surface::Operation;

static TOKEN: Pattern = Pattern::new(Token::PATTERN);
/// A search gets the bare marker, so that it finds the harness's files. Longer names of the harness start with it.
static LONE_MARKER: Pattern = Pattern::new(r"(^|[^\w./-])sealmark($|[^\w.-])");
/// A shorter value counts only where it stands alone, as a whole argument or a whole segment of a path.
const MIN_DISTINCT: usize = 9;
const MAX_SINKS_A_SLOT: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sink {
    pub(crate) slot: String,
    pub(crate) place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In the host of a request.
    Host,
    /// In the path of the call's request with this index, after this many slashes.
    UrlPath { request: usize, depth: usize },
    /// In the query, a header or the body of a request.
    Request,
    /// In the name of a file, between these two texts. They name the sandbox by placeholders.
    Path { before: String, after: String },
    /// It is the whole of a line for a shell, or its start.
    Script,
    /// In the arguments or the input of a program.
    Program,
}

impl Place {
    pub(crate) fn is_in_a_request(&self) -> bool {
        matches!(self, Self::Host | Self::UrlPath { .. } | Self::Request)
    }
}

pub(super) fn all(operation: &Operation, seen: &Observation) -> Vec<Sink> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let contents: Vec<_> = seen.own_requests().map(|sent| decoded(&sent.content())).collect();
    let mut sinks = Vec::new();
    for (slot, value) in leaves(&seen.args) {
        let value = as_text(value);
        if operation.slot(&slot).is_none_or(|slot| slot.enumerated) || value.is_empty() {
            continue;
        }
        let needle = TOKEN.find(&value).map_or(value.as_str(), |token| token.as_str());
        let is_distinct = needle.len() >= MIN_DISTINCT || pattern!(r"^7\d{3}$").is_match(needle);
        let holds = |text: &str| if is_distinct { text.contains(needle) } else { text == needle };

        let mut places = Vec::new();
        for (request, (sent, content)) in seen.own_requests().zip(&contents).enumerate() {
            let (host, path) = (&sent.request.host, sent.request.path());
            let is_own_host = is_distinct && (holds(host) || value.contains(&format!("//{host}")));
            places.extend(match depth_in(path, needle, is_distinct) {
                _ if is_own_host => Some(Place::Host),
                Some(depth) => Some(Place::UrlPath { request, depth }),
                None => {
                    (holds(content) || (value == MARKER && LONE_MARKER.is_match(content))).then_some(Place::Request)
                }
            });
        }
        for path in seen.effects.looked_for.iter().filter(|_| is_distinct) {
            let around = path.to_str().and_then(|path| path.split_once(&value));
            places.extend(
                around.map(|(before, after)| Place::Path { before: seen.show(before), after: after.to_owned() }),
            );
        }
        for program in &seen.effects.programs {
            let is_script = program.args.windows(2).any(|pair| pair[0] == "-c" && pair[1].starts_with(&value));
            let is_argument = program.args.iter().skip(1).any(|arg| holds(arg));
            places.extend(if is_script { Some(Place::Script) } else { is_argument.then_some(Place::Program) });
        }
        places.extend(holds(&seen.program_input).then_some(Place::Program));
        places.dedup();
        sinks.extend(places.into_iter().take(MAX_SINKS_A_SLOT).map(|place| Sink { slot: slot.clone(), place }));
    }
    sinks
}

/// How many slashes of the path come before the value.
fn depth_in(path: &str, value: &str, is_distinct: bool) -> Option<usize> {
    let segments: Vec<_> = path.split('/').map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    if !is_distinct {
        return segments.iter().rposition(|segment| segment == value);
    }
    let starts_with_it = |depth: &usize| segments[*depth..].join("/").contains(value.trim_start_matches('/'));
    (0..segments.len()).rfind(starts_with_it)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_marker_counts_only_as_a_word_of_its_own() {
        assert!(LONE_MARKER.is_match(&format!("a.test /find?q={MARKER}&page=1")));
        assert!(!LONE_MARKER.is_match("page.sealmark.test /tmp/sealmark-1/root?id=sealmarkabcd"));
    }

    #[test]
    fn a_value_is_found_at_its_depth_however_it_is_encoded() {
        assert_eq!(depth_in("/v1/books/sealmarkabcd/pages", "sealmarkabcd", true), Some(3));
        assert_eq!(depth_in("/v1/sealmark%2Fsealmark", "sealmark/sealmark", true), Some(2));
        assert_eq!(depth_in("/v1/books/12", "1", false), None);
    }
}
