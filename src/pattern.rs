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
