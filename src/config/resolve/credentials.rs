//! Collects the credentials that a config hands to a server.

use indexmap::IndexSet;

use super::Resolver;
use crate::config::credentials::{Carrier, is_credential_name};
use crate::config::{Credential, ServerPlan, Template, names_variable};

impl Resolver<'_> {
    /// Each of them also becomes a secret.
    pub(super) fn credentials(&mut self, plan: &ServerPlan) -> Vec<Credential> {
        let mut found = IndexSet::new();
        if let Some(start) = &plan.start {
            found.extend(start.env.iter().flat_map(|(name, value)| self.carried(Carrier::Named(name), value)));
            for (previous, arg) in std::iter::once(&start.command).chain(&start.args).zip(&start.args) {
                let option = previous.unfilled();
                let is_value = option.starts_with('-') && !option.contains('=') && !arg.unfilled().starts_with("--");
                let is_named = is_value && (option.starts_with("--") || is_credential_name(&option));
                found.extend(self.carried(if is_named { Carrier::Named(&option) } else { Carrier::Operand }, arg));
            }
            for file in &start.files {
                found.extend(self.carried(Carrier::File(&file.path.unfilled()), &file.content));
            }
            let is_kept = |name: &str| plan.sandbox.keep_env.iter().any(|pattern| names_variable(pattern, name));
            found.extend(self.inherited(is_kept));
            if !plan.sandbox.enabled {
                // The server inherits these too, though the config does not give them to it.
                self.inherited(|_| true);
            }
        }
        if let Some(endpoint) = &plan.endpoint {
            found.extend(self.carried(Carrier::Operand, &endpoint.url));
            found.extend(endpoint.headers.iter().flat_map(|(name, value)| self.carried(Carrier::Named(name), value)));
        }
        found.iter().for_each(|credential| self.secrets.add(&credential.value));
        found.into_iter().collect()
    }

    fn carried(&self, carrier: Carrier, template: &Template) -> Vec<Credential> {
        // What a placeholder stands for is the harness's own.
        const HOLE: &str = "{}";
        let text = template.fill(&|_| Some(HOLE.to_owned()));
        let mut found = carrier.credentials(&text);
        found.retain(|credential| !template.has_placeholders() || !credential.value.contains(HOLE));
        // `${API_KEY}` is a credential wherever it stands.
        let variables = template.variables().filter_map(|name| Some((name, self.environment.get(name)?)));
        for credential in variables.flat_map(|(name, value)| Carrier::Named(name).credentials(value)) {
            if found.iter().all(|known| !known.value.contains(&credential.value)) {
                found.push(credential);
            }
        }
        found
    }

    /// The credentials in those of the scanner's variables that the server gets. They become secrets.
    fn inherited(&mut self, is_passed: impl Fn(&str) -> bool) -> Vec<Credential> {
        let environment = self.environment;
        let mut found = Vec::new();
        for (name, value) in environment.iter().filter(|(name, _)| is_passed(name)) {
            self.add_embedded_secrets(value);
            if is_credential_name(name) {
                self.secrets.add(value);
            }
            found.extend(Carrier::Named(name).credentials(value));
        }
        found.iter().for_each(|credential| self.secrets.add(&credential.value));
        found
    }
}
