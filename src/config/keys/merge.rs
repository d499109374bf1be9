//! How a server's own settings, and the flags, combine with the shared ones.

use super::{Check, Settings, Switched};

impl Settings {
    /// Lays `own` over these: lists add up, entries merge by name, and a single value or a selection is replaced.
    pub(in crate::config) fn merge(&mut self, own: Self) {
        self.packs = own.packs.or(self.packs.take());
        self.tools.include = own.tools.include.or(self.tools.include.take());
        self.tools.exclude.0.extend(own.tools.exclude.0);
        for (tool, entry) in own.tools.overrides {
            // Removed first so that the key has the position of the entry that counts.
            self.tools.overrides.shift_remove(&tool);
            self.tools.overrides.insert(tool, entry);
        }
        self.sql_tools.retain(|shared| own.sql_tools.iter().all(|entry| entry.tool != shared.tool));
        self.sql_tools.extend(own.sql_tools);
        for (id, entry) in own.checks {
            let check = self.checks.entry(id).or_default();
            *check = Check { enabled: entry.enabled.or(check.enabled), severity: entry.severity.or(check.severity) };
        }
        self.sandbox.enabled = own.sandbox.enabled.or(self.sandbox.enabled);
        self.sandbox.keep_env.0.extend(own.sandbox.keep_env.0);
        self.sandbox.allow_write.0.extend(own.sandbox.allow_write.0);
        self.sandbox.allow_connect.0.extend(own.sandbox.allow_connect.0);
        if let Some(Switched { on, options: own }) = own.explore {
            let explore = self.explore.get_or_insert_default();
            explore.on = on;
            explore.options.programs.0.extend(own.programs.0);
            explore.options.allow_connect.0.extend(own.allow_connect.0);
            explore.options.keep_secrets.0.extend(own.keep_secrets.0);
            explore.options.responses.splice(..0, own.responses);
        }
        self.probes.extend(own.probes);
        self.accept.extend(own.accept);
        self.timeout_probe_sec = own.timeout_probe_sec.or(self.timeout_probe_sec.take());
    }
}
