//! What `sealmark init --probes` leaves as it was.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use crate::support::{printed, project, test_server};

#[test]
fn the_byte_order_mark_the_owner_and_the_mode_are_kept() {
    let config =
        format!("\u{feff}server:\r\n  command: {}\r\n  args: [effects, no-shell]\r\n", test_server().display());
    for saved in [config.clone().into_bytes(), config.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let folder = project(&[]);
        let path = folder.path().join("sealmark.yaml");
        fs::write(&path, &saved).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
        // Only root can give a file away. For anyone else it stays their own, and must do so.
        let _given_away = chown(&path, Some(4321), Some(4321));
        let attributes = || path.metadata().map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
        let before = attributes();
        printed(folder.path(), &["init", "--probes"], 0);
        let written = fs::read(&path).unwrap();
        assert!(written.starts_with(&saved) && written.len() > saved.len(), "{}", String::from_utf8_lossy(&written));
        assert_eq!(attributes(), before);
        printed(folder.path(), &["config", "show"], 0);
    }
}
