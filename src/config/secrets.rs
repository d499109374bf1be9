//! Values that must reach no output.

#[derive(Clone, Debug, Default)]
pub(crate) struct Secrets {}

impl Secrets {
    /// Remembers a value if it has 8 or more characters.
    pub(crate) fn add(&mut self, value: &str) {
        todo!()
    }

    /// Replaces each secret, also where it is JSON-escaped, percent-encoded or in base64.
    pub(crate) fn redact(&self, text: &str) -> String {
        todo!()
    }
}
