//! Keeps the committed files that are made from the code current.

use std::path::Path;

/// Rewrites the file instead if `UPDATE_GENERATED` is set.
#[track_caller]
pub(crate) fn assert_current(name: &str, content: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, content).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).is_ok_and(|saved| saved == content);
    assert!(is_current, "{name} is out of date: run UPDATE_GENERATED=1 cargo test generated");
}
