//! Orders made from command lines as people type them.
