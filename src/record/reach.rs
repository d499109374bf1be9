//! What a server was seen to touch.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What one operation was seen to touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reach {
    /// Null: at start-up, or outside any call.
    pub(crate) tool: Option<String>,
    /// As `host:port`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) hosts: BTreeSet<String>,
    /// Of its HTTP requests.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) methods: BTreeSet<String>,
    /// The names of the credentials that it sent.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) credentials: BTreeSet<String>,
    /// Which credential went to which host.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) sends: BTreeSet<CredentialUse>,
    /// The names of the programs that it started.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) programs: BTreeSet<String>,
    /// Folders, with placeholders.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) reads: BTreeSet<String>,
    /// Folders, with placeholders.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) writes: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CredentialUse {
    pub(crate) credential: String,
    pub(crate) host: String,
}

/// One entry of a [`Reach`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Touch<'a> {
    /// The host is absent if it is not known.
    Credential {
        name: &'a str,
        host: Option<&'a str>,
    },
    Host(&'a str),
    Method(&'a str),
    Program(&'a str),
    Write(&'a str),
    Read(&'a str),
}

/// The kinds of [`Touch`], in report order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Action {
    Send,
    Contact,
    Request,
    Run,
    Write,
    Read,
}

impl Reach {
    /// In report order.
    pub(crate) fn touches(&self) -> impl Iterator<Item = Touch<'_>> {
        let sent = self.sends.iter().map(|sent| Touch::Credential { name: &sent.credential, host: Some(&sent.host) });
        let elsewhere = self.credentials.iter().filter(|name| self.sends.iter().all(|sent| sent.credential != **name));
        sent.chain(elsewhere.map(|name| Touch::Credential { name, host: None }))
            .chain(self.hosts.iter().map(|host| Touch::Host(host)))
            .chain(self.methods.iter().map(|method| Touch::Method(method)))
            .chain(self.programs.iter().map(|program| Touch::Program(program)))
            .chain(self.writes.iter().map(|folder| Touch::Write(folder)))
            .chain(self.reads.iter().map(|folder| Touch::Read(folder)))
    }
}

impl Touch<'_> {
    pub(crate) fn action(self) -> Action {
        match self {
            Self::Credential { .. } => Action::Send,
            Self::Host(_) => Action::Contact,
            Self::Method(_) => Action::Request,
            Self::Program(_) => Action::Run,
            Self::Write(_) => Action::Write,
            Self::Read(_) => Action::Read,
        }
    }

    /// What follows the verb in a sentence.
    pub(crate) fn object(self) -> String {
        match self {
            Self::Credential { name, host: Some(host) } => format!("`{name}` to {}", host_label(host)),
            Self::Host(host) => host_label(host).to_owned(),
            Self::Method(method) => method.to_owned(),
            Self::Credential { name, host: None } | Self::Program(name) | Self::Write(name) | Self::Read(name) => {
                format!("`{name}`")
            }
        }
    }
}

impl Action {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Send => "sends",
            Self::Contact => "contacts",
            Self::Request => "requests with",
            Self::Run => "runs",
            Self::Write => "writes to",
            Self::Read => "reads from",
        }
    }
}

/// A `host:port` without the port of HTTPS, which goes without saying.
pub(crate) fn host_label(host: &str) -> &str {
    host.strip_suffix(":443").unwrap_or(host)
}
