//! The flags of `sealmark run` that scan one server again.

use super::credentials::credentials_in;
use super::secrets::REDACTED;
use super::{Flags, Secrets};

impl Flags {
    /// A word each. Headers are left out, and no credential is in the rest, however short.
    pub(super) fn rerun(&self, server: &str, among_several: bool, secrets: &Secrets) -> Vec<String> {
        let path = |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let options = [
            ("--config", path(&self.config)),
            ("--server", (among_several || !self.servers.is_empty()).then(|| server.to_owned())),
            ("--start", self.start.clone()),
            ("--url", self.url.clone()),
            ("--catalog", path(&self.catalog)),
            ("--name", self.name.clone()),
        ];
        let mut words = Vec::new();
        for (option, value) in options {
            let Some(mut value) = value else { continue };
            for range in credentials_in(&value).into_iter().rev() {
                value.replace_range(range, REDACTED);
            }
            match secrets.redact(&value) {
                value if value.starts_with('-') => words.push(format!("{option}={value}")),
                value => words.extend([option.to_owned(), value]),
            }
        }
        words.extend(self.explore.map(|on| if on { "--explore" } else { "--explore=false" }.to_owned()));
        words.extend(self.no_sandbox.then(|| "--no-sandbox".to_owned()));
        words
    }
}
