//! YAML for people to read. The library writes it; comments, which it cannot write, go between its lines.

use serde_json::Value;

/// Text as a scalar for a line in flow style that is meant to be pasted.
pub(crate) fn yaml_scalar(text: &str) -> String {
    let is_word = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter));
    let is_plain = is_word && serde_yaml::to_string(text).is_ok_and(|written| written.trim_end() == text);
    if is_plain { text.to_owned() } else { Value::from(text).to_string() }
}

/// The document, with the comments that `above` gives for a line put above that line.
pub(crate) fn commented(
    document: &Value,
    mut above: impl FnMut(&str) -> Vec<String>,
) -> Result<String, serde_yaml::Error> {
    let mut text = String::new();
    for line in serde_yaml::to_string(document)?.lines() {
        let indent = &line[..line.len() - line.trim_start_matches(' ').len()];
        text.extend(above(line).iter().map(|comment| format!("{indent}# {comment}\n")));
        text.extend([line, "\n"]);
    }
    Ok(text)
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
