//! Text as a YAML scalar, for config lines that are meant to be pasted.

use serde_json::Value;

/// Plain if it would read back as the same text in flow style, else quoted.
pub(crate) fn yaml_scalar(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str());
    if is_plain { text.to_owned() } else { Value::from(text).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_reads_back_unchanged() {
        for name in ["read_file", "a.b-c", "a, b: c", "True", "null", "1.10", "{x}", "é", ""] {
            let read: Value = serde_yaml::from_str(&format!("{{ tool: {} }}", yaml_scalar(name))).unwrap();
            assert_eq!(read["tool"], name);
        }
    }
}
