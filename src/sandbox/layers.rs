//! The kernel features that confine and watch a server, and what is lost without each.

use anyhow::bail;
use serde::{Deserialize, Serialize};

use crate::record::{ObserverKind, SandboxTier};

const SWITCH: &str = "SEALMARK_DISABLE_LAYERS";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Layers {
    pub(super) landlock: bool,
    pub(super) seccomp: bool,
    pub(super) inotify: bool,
    pub(super) subreaper: bool,
}

/// Why a server cannot be sealed here.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct NoSeal(String);

impl Layers {
    /// Every layer that the user has not switched off.
    pub(super) fn wanted() -> anyhow::Result<Self> {
        Self::without(&std::env::var(SWITCH).unwrap_or_default())
    }

    fn without(names: &str) -> anyhow::Result<Self> {
        let mut layers = Self { landlock: true, seccomp: true, inotify: true, subreaper: true };
        for name in names.split([',', ' ']).filter(|name| !name.is_empty()) {
            match name.to_lowercase().as_str() {
                "landlock" => layers.landlock = false,
                "seccomp" => layers.seccomp = false,
                "inotify" => layers.inotify = false,
                "subreaper" => layers.subreaper = false,
                _ => bail!("{SWITCH} names `{name}`; the layers are landlock, seccomp, inotify and subreaper"),
            }
        }
        Ok(layers)
    }

    /// What a server that is not confined still gets.
    pub(super) fn cleanup_only(self) -> Self {
        Self { subreaper: self.subreaper, ..Self::default() }
    }

    /// A seal has every layer, or there is none.
    pub(super) fn fit_for_seal(self) -> Result<(), NoSeal> {
        let needs = [
            (cfg!(target_os = "linux"), "Linux"),
            (self.landlock, "Landlock (Linux 5.13 or later, with `landlock` among its security modules)"),
            (
                self.seccomp,
                "seccomp notification (on x86-64 or arm64, with no other listener, and no Yama level that forbids reading a child)",
            ),
            (self.inotify, "inotify (an instance of it must be free: see fs.inotify.max_user_instances)"),
            (self.subreaper, "a subreaper"),
        ];
        let Some((_, need)) = needs.into_iter().find(|(is_there, _)| !is_there) else { return Ok(()) };
        Err(NoSeal(format!("the seal needs {need}, which this machine lacks")))
    }

    /// The same for the layers that the user has left on.
    pub(super) fn left_on_for_seal(self) -> Result<(), NoSeal> {
        let layers = [
            (self.landlock, "landlock"),
            (self.seccomp, "seccomp"),
            (self.inotify, "inotify"),
            (self.subreaper, "subreaper"),
        ];
        match layers.into_iter().find(|(is_on, _)| !is_on) {
            Some((_, name)) => Err(NoSeal(format!("the seal needs the layer `{name}`, which {SWITCH} switches off"))),
            None => Ok(()),
        }
    }

    pub(super) fn tier(self) -> SandboxTier {
        let confined = self.landlock || self.seccomp;
        let losses = [
            (!confined, "writes outside the sandbox are not stopped (no Landlock or seccomp)"),
            (
                confined && !self.landlock,
                "writes are confined by path checks alone, and signals not at all (no Landlock)",
            ),
            (!self.seccomp, "writes outside the sandbox and programs started are not seen (no seccomp)"),
            (!self.seccomp, "connections are neither seen nor stopped (no seccomp)"),
            (!self.inotify, "a change that is undone before the reply is not seen (no inotify)"),
            (!self.subreaper, "a process that leaves the server's process group may outlive the scan (no subreaper)"),
        ];
        SandboxTier {
            confined,
            observer: if self.seccomp { ObserverKind::Kernel } else { ObserverKind::Snapshot },
            unwatched: losses.iter().filter(|(lost, _)| *lost).map(|(_, loss)| (*loss).to_owned()).collect(),
        }
    }
}

/// Refuses a name in `SEALMARK_DISABLE_LAYERS` that is no layer's.
pub(crate) fn check_disabled_layers() -> Result<(), String> {
    Layers::wanted().map(drop).map_err(|error| error.to_string())
}

pub(super) fn switched_off_tier() -> SandboxTier {
    let loss = "the sandbox is switched off, so only lasting changes in its folders are seen, and nothing is stopped";
    SandboxTier { confined: false, observer: ObserverKind::Snapshot, unwatched: vec![loss.to_owned()] }
}

pub(super) const IN_CONTAINER: &str =
    "the server runs in a container, where its writes, connections and programs are neither seen nor stopped";

pub(super) fn container_tier() -> SandboxTier {
    SandboxTier { confined: false, observer: ObserverKind::None, unwatched: vec![IN_CONTAINER.to_owned()] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_missing_layer_is_named() {
        assert_eq!(Layers::without("").unwrap().tier().unwatched, [""; 0]);
        for name in ["Landlock", "seccomp", "inotify", "subreaper"] {
            let tier = Layers::without(name).unwrap().tier();
            assert!(tier.confined && tier.unwatched[0].ends_with(&format!("(no {name})")), "{tier:?}");
        }
        assert!(!Layers::without("landlock, seccomp").unwrap().tier().confined);
    }

    #[test]
    fn an_unknown_layer_is_refused() {
        assert!(Layers::without("secomp").unwrap_err().to_string().contains("`secomp`; the layers are"));
    }
}
