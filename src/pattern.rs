//! Regular expressions that are constants of the program.

use std::ops::Deref;
use std::sync::OnceLock;

use regex::Regex;

/// Compiled on first use, since most runs need few of them.
pub(crate) struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub(crate) const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.compiled.get_or_init(|| Regex::new(self.source).expect("the pattern is a valid constant"))
    }
}

/// A [`Pattern`] that needs no name.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: $crate::pattern::Pattern = $crate::pattern::Pattern::new($source);
        &*PATTERN
    }};
}
pub(crate) use pattern;

#[cfg(test)]
mod tests {
    use super::*;

    /// A pattern that only a rare reply needs would otherwise first be compiled in a user's scan.
    #[test]
    fn every_pattern_in_the_source_is_valid() {
        let literal = Regex::new(r##"(?s)(?:Pattern::new|pattern!)\(\s*r(?:#"(.*?)"#|"(.*?)")"##).unwrap();
        let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"));
        let texts: Vec<_> =
            files.into_iter().filter_map(|file| std::fs::read_to_string(file.ok()?.path()).ok()).collect();
        let sources: Vec<_> = texts.iter().flat_map(|text| literal.captures_iter(text)).collect();
        assert!(sources.len() > 40, "{}", sources.len());
        for found in sources {
            Regex::new(found.get(1).or(found.get(2)).unwrap().as_str()).unwrap();
        }
    }
}
