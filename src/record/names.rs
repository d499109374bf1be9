//! The record's values as reports and messages write them.

use std::fmt;

use serde::Serialize;

use super::{
    Class, Confidence, FailOn, Grade, Letter, Location, PackId, Profile, Risk, Shard, Verdict, VerifiedBy, Weight,
};

/// Each of these is shown under the name that it has in the JSON.
macro_rules! display_as_serialized {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(formatter)
            }
        }
    )*};
}

display_as_serialized!(Class, Confidence, FailOn, Letter, PackId, Profile, Risk, Verdict, VerifiedBy, Weight);

/// The letter, starred if it is provisional.
impl fmt::Display for Grade {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.letter, if self.provisional { "*" } else { "" })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.path, self.line)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
