//! The end of a server's stderr.

const MAX_BYTES: usize = 8 * 1024;
const TOO_LONG: &str = "[a line of more than 8 KiB]";

#[derive(Default)]
pub(super) struct Tail {
    /// Once something is cut off, the first byte is only there to tell whether a line begins after it.
    bytes: Vec<u8>,
}

impl Tail {
    pub(super) fn add(&mut self, more: &[u8]) {
        self.bytes.extend_from_slice(more);
        self.bytes.drain(..self.bytes.len().saturating_sub(MAX_BYTES + 1));
    }

    /// Never the rest of a line that was cut: redaction could not recognise the rest of a secret.
    pub(super) fn text(&self) -> String {
        if self.bytes.len() <= MAX_BYTES {
            return String::from_utf8_lossy(&self.bytes).into_owned();
        }
        let lines = self.bytes.splitn(2, |byte| *byte == b'\n').nth(1).filter(|lines| !lines.trim_ascii().is_empty());
        lines.map_or(TOO_LONG.into(), String::from_utf8_lossy).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tail(pieces: &[&str]) -> String {
        let mut tail = Tail::default();
        pieces.iter().for_each(|piece| tail.add(piece.as_bytes()));
        tail.text()
    }

    #[test]
    fn no_part_of_a_cut_line_is_kept() {
        let filler = "y".repeat(MAX_BYTES - 10);
        assert_eq!(tail(&["key=secret ", "ends"]), "key=secret ends");
        assert_eq!(tail(&["key=secret0123456789", &filler]), TOO_LONG);
        assert_eq!(tail(&["key=secret0123456789\n", &filler]), filler);
        let whole = "y".repeat(MAX_BYTES);
        assert_eq!(tail(&["before\n", &whole]), whole);
    }
}
