//! Which of the scanner's environment variables a server gets.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::Launch;
use super::launchers::{NPM, TOOLCHAINS, Toolchain};
use crate::config::names_variable;
use crate::sandbox::Sandbox;

/// What every server keeps, unless the name says that it is a credential. A final `*` makes a prefix.
#[rustfmt::skip]
const KEPT: &[&str] = &[
    "LANG", "LANGUAGE", "LC_*", "TZ", "USER", "LOGNAME", "SHELL",
    // Proxies and certificate authorities.
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY",
    "SSL_CERT_*", "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "AWS_CA_BUNDLE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    // Where runtimes and their libraries are.
    "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH", "DEVELOPER_DIR", "SDKROOT", "NODE_PATH",
    "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOROOT", "DOTNET_ROOT",
    "GEM_HOME", "GEM_PATH", "PLAYWRIGHT_BROWSERS_PATH", "PUPPETEER_CACHE_DIR",
    // Version managers.
    "PYENV_*", "NVM_*", "FNM_*", "NODENV_*", "RBENV_*", "ASDF_*", "MISE_*", "VOLTA_HOME", "RUSTUP_*",
];

const CREDENTIAL_WORDS: [&str; 5] = ["TOKEN", "PASSWORD", "SECRET", "AUTH", "_KEY"];
/// Credentials for publishing, which no launcher needs to install.
const NEVER_KEPT: [&str; 3] = ["UV_PUBLISH_*", "POETRY_PYPI_TOKEN_*", "CARGO_REGISTRY_TOKEN"];
/// Every spelling that a probe may use. Brackets are left out because httpx cannot parse them.
const LOOPBACK: &str = "localhost,127.0.0.1,::1,0.0.0.0,127.1,127.0.0.2,0x7f000001,0x7f.0.0.1,2130706433,017700000001,\
                        0,::,::ffff:127.0.0.1,::ffff:7f00:1,0:0:0:0:0:0:0:1,localhost.,.localhost";

#[derive(Clone, Debug, Default)]
pub(super) struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub(super) fn of_scanner() -> Self {
        Self(std::env::vars_os().collect())
    }

    /// In capitals or, as npm and proxy settings often are, in small letters. Empty is unset.
    pub(super) fn get(&self, name: &str) -> Option<&OsStr> {
        let spelled = |name: &str| self.0.get(OsStr::new(name)).filter(|value| !value.is_empty());
        spelled(name).or_else(|| spelled(&name.to_lowercase())).map(OsString::as_os_str)
    }

    pub(super) fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.0.insert(name.into(), value.as_ref().to_owned());
    }

    /// Sets a variable that is read in either spelling.
    pub(super) fn replace(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.0.remove(OsStr::new(&name.to_lowercase()));
        self.set(name, value);
    }

    /// Gives each variable the value that `new_value` returns for it, or removes it.
    pub(super) fn rewrite(&mut self, new_value: impl Fn(&str, &str) -> Option<String>) {
        self.0.retain(|name, value| {
            let old = value.to_string_lossy().into_owned();
            let Some(new) = new_value(&name.to_string_lossy(), &old) else { return false };
            if new != old {
                *value = new.into();
            }
            true
        });
    }

    /// A property that the user has set stays as it is.
    pub(super) fn add_java_property(&mut self, name: &str, path: &Path) {
        const OPTIONS: &str = "JAVA_TOOL_OPTIONS";
        let given = self.get(OPTIONS).unwrap_or_default().to_string_lossy();
        self.set(OPTIONS, format!("-D{name}=\"{}\" {given}", path.display()).trim_end());
    }

    pub(super) fn into_pairs(self) -> Vec<(OsString, OsString)> {
        self.0.into_iter().collect()
    }

    /// The sandbox's `bin`, then the configured or inherited `PATH`.
    pub(super) fn search_path(&self, launch: &Launch, sandbox: &Sandbox) -> Vec<PathBuf> {
        let configured = launch.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, value)| OsStr::new(value));
        let path = configured.or(self.get("PATH")).unwrap_or(OsStr::new("/usr/local/bin:/usr/bin:/bin"));
        let folders =
            std::env::split_paths(path).filter_map(|folder| std::path::absolute(launch.workspace.join(folder)).ok());
        std::iter::once(sandbox.bin()).chain(folders).collect()
    }

    pub(super) fn scrubbed(&self, launch: &Launch, toolchains: &[&Toolchain], workspace: &Path) -> Self {
        let uses_npm = toolchains.iter().any(|toolchain| toolchain.settings.contains(&NPM));
        let in_npmrc = if uses_npm && launch.seal.is_none() { self.npmrc_variables(workspace) } else { Vec::new() };
        let mut kept = self.clone();
        kept.0.retain(|name, _| {
            let name = name.to_string_lossy();
            let asked_for = launch.keep_env.iter().chain(&in_npmrc).any(|pattern| names_variable(pattern, &name));
            asked_for || is_inherited(&name.to_uppercase(), toolchains)
        });
        if ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].iter().any(|name| kept.get(name).is_some()) {
            kept.bypass_proxy_on_loopback();
        }
        kept
    }

    /// A proxy must never be asked for the harness's listeners: its loopback is not ours.
    fn bypass_proxy_on_loopback(&mut self) {
        let bypassed = match self.get("NO_PROXY").map(OsStr::to_string_lossy) {
            Some(hosts) if hosts == "*" => hosts.into_owned(),
            Some(hosts) => format!("{hosts},{LOOPBACK}"),
            None => LOOPBACK.to_owned(),
        };
        self.set("NO_PROXY", &bypassed);
        self.set("no_proxy", &bypassed);
    }

    pub(super) fn user_npmrc(&self) -> Option<PathBuf> {
        let usual = || self.get("HOME").map(|home| Path::new(home).join(".npmrc"));
        self.get("NPM_CONFIG_USERCONFIG").map(PathBuf::from).or_else(usual)
    }

    /// The variables that npm's settings refer to as `${NAME}`, which is how CI passes a registry token.
    fn npmrc_variables(&self, workspace: &Path) -> Vec<String> {
        let files = self.user_npmrc().into_iter().chain([workspace.join(".npmrc")]);
        let text: String = files.filter_map(|file| std::fs::read_to_string(file).ok()).collect();
        text.split("${").skip(1).filter_map(|rest| rest.split(['}', '?']).next()).map(str::to_owned).collect()
    }

    pub(super) fn secrets(&self, workspace: &Path) -> Vec<String> {
        let every_toolchain: Vec<_> = TOOLCHAINS.iter().collect();
        let in_npmrc = self.npmrc_variables(workspace);
        let mut secrets = Vec::new();
        for (name, value) in &self.0 {
            let (name, value) = (name.to_string_lossy().into_owned(), value.to_string_lossy());
            if in_npmrc.contains(&name) || is_inherited(&name.to_uppercase(), &every_toolchain) {
                let addresses = value.split([' ', ',']).filter_map(|word| url::Url::parse(word).ok());
                secrets.extend(addresses.filter_map(|address| address.password().map(str::to_owned)));
                secrets.extend(is_credential(&name.to_uppercase()).then(|| value.into_owned()));
            }
        }
        secrets
    }
}

fn is_inherited(name: &str, toolchains: &[&Toolchain]) -> bool {
    let is_among = |patterns: &[&str]| patterns.iter().any(|pattern| names_variable(pattern, name));
    let configures_launcher = toolchains.iter().any(|used| is_among(used.settings)) && !is_among(&NEVER_KEPT);
    configures_launcher || (is_among(KEPT) && !is_credential(name))
}

pub(super) fn is_credential(name: &str) -> bool {
    CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::listener::spellings::SPELLINGS;

    #[test]
    fn no_spelling_of_the_listener_goes_to_a_proxy() {
        for spelling in &SPELLINGS {
            let host = spelling.host.rsplit('@').next().unwrap().trim_matches(['[', ']']).to_lowercase();
            let covers = |entry: &str| entry == host || (entry.starts_with('.') && host.ends_with(entry));
            assert!(LOOPBACK.split(',').any(covers), "{host}");
        }
    }
}
