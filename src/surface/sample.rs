//! A short text that matches a schema's `pattern`.

use regex_syntax::hir::{Class, Hir, HirKind};

const MAX_LENGTH: usize = 4096;

/// Texts that probably match. Anchors are not weighed, so the caller confirms the match.
pub(super) fn samples(pattern: &str, min_length: usize) -> Vec<String> {
    let Ok(parsed) = regex_syntax::parse(pattern) else { return Vec::new() };
    let sample = |mut spare: usize| {
        let mut text = String::new();
        write(&parsed, &mut spare, &mut text).map(|()| text)
    };
    let Some(shortest) = sample(0) else { return Vec::new() };
    let longer = sample(min_length.max(1).saturating_sub(shortest.chars().count()));
    longer.into_iter().chain([shortest]).collect()
}

/// `spare` is how many optional repeats to take.
fn write(part: &Hir, spare: &mut usize, text: &mut String) -> Option<()> {
    match part.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(std::str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Unicode(class)) => {
            let allowed = |letter: &char| class.iter().any(|range| (range.start()..=range.end()).contains(letter));
            text.push(['a', 'A', '1'].into_iter().find(allowed).or(class.iter().next().map(|range| range.start()))?);
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repeat) => {
            let optional = repeat.max.map_or(*spare, |max| (max - repeat.min) as usize).min(*spare);
            *spare -= optional;
            for _ in 0..(repeat.min as usize).saturating_add(optional) {
                let before = text.len();
                write(&repeat.sub, spare, text)?;
                if text.len() == before {
                    break;
                }
            }
        }
        HirKind::Capture(group) => write(&group.sub, spare, text)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| write(part, spare, text))?,
        HirKind::Alternation(options) => write(options.first()?, spare, text)?,
    }
    (text.len() <= MAX_LENGTH).then_some(())
}
