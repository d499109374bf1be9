//! The revisions of MCP.

/// Oldest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    /// What a handshake asks for, and what a saved list is read as.
    #[default]
    V2025_11_25,
    V2026_07_28,
}

const DATES: [(&str, Revision); 4] = [
    ("2026-07-28", Revision::V2026_07_28),
    ("2025-11-25", Revision::V2025_11_25),
    ("2025-06-18", Revision::V2025_06_18),
    ("2025-03-26", Revision::V2025_03_26),
];

impl Revision {
    /// The revision that was in force on the date that `version` names.
    pub(crate) fn named(version: &str) -> Self {
        if !version.starts_with("20") {
            return Self::default();
        }
        DATES.iter().find(|(date, _)| version >= *date).map_or(Self::V2024_11_05, |(_, revision)| *revision)
    }

    pub(super) fn is_modern(self) -> bool {
        self >= Self::V2026_07_28
    }
}
