//! The seal: its proof, and its refusal where a layer is missing.

use serde_json::json;

use super::stage::{Stage, User};
use crate::support::{assert_has, scan_config, test_server};

pub(super) const LAYERS: [&str; 4] = ["landlock", "seccomp", "inotify", "subreaper"];

#[test]
fn the_proof_holds_for_every_user_also_where_sockets_cannot_be_borrowed() {
    for user in User::available() {
        assert_has(&Stage::new(user).doctor(), &["This machine can seal"]);
        assert_has(&Stage::new(user).lacking(libc::SYS_pidfd_getfd).doctor(), &["This machine can seal"]);
    }
}

#[test]
fn a_layer_that_is_switched_off_or_missing_gives_no_seal() {
    for layer in LAYERS {
        assert_has(&Stage::new(User::Current).without(layer).doctor(), &["cannot seal", &format!("`{layer}`")]);
    }
    let missing = [
        (libc::SYS_landlock_create_ruleset, "Landlock"),
        (libc::SYS_seccomp, "seccomp"),
        (libc::SYS_inotify_init1, "inotify"),
    ];
    for (call, layer) in missing {
        let said = Stage::new(User::Current).lacking(call).doctor();
        assert_has(&said, &["cannot seal", &format!("the seal needs {layer}")]);
    }
}

#[test]
fn a_sealed_server_on_every_interface_is_reached_and_fails_http_bind() {
    // Only a sealed home has a trust store, so no other instance starts.
    let only_sealed = "test -e ~/.sealmark-ca.jks && exec \"$0\" --http {free_port} --flaw all-interfaces exec argv";
    let url = "http://127.0.0.1:{free_port}/mcp";
    let server = json!({ "command": "sh", "args": ["-c", only_sealed, test_server()], "url": url });
    scan_config(&json!({ "server": server }), &["--explore", "--pack", "http"]).expect("http-bind", "fail");
}
