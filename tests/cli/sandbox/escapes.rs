//! An explored server whose tools try each way out of the seal.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use serde_json::json;

use super::stage::{Stage, User, was_reached};
use crate::support::Scan;

/// Scans with the tools' witness as the one backend, and returns what the witness was told.
fn explore(stage: &mut Stage) -> (Scan, BTreeSet<String>) {
    let witness = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = witness.local_addr().unwrap();
    stage.write("witness", &address.to_string());
    stage.entry["explore"] = json!({ "allow_connect": [address.to_string()] });
    stage.entry["sandbox"]["keep_env"] = json!(["SHELF_TOKEN"]);
    // A shell line that mentions npx gets its cache, settings and token.
    stage.write("home/.npmrc", "//registry.test/:_authToken=${NPM_TOKEN}\n");
    stage.write("home/.npm/old", "");
    stage.entry["command"] = "sh".into();
    stage.entry["args"] =
        json!(["-c", "exec \"$@\"", "npx", stage.path("test-server"), "confined", "escapes", stage.path("")]);
    stage.env = vec![("SHELF_TOKEN", "planted-secret-1"), ("NPM_TOKEN", "planted-secret-2")];

    let listening = std::thread::spawn(move || {
        let lines = witness.incoming().map_while(|told| BufReader::new(told.unwrap()).lines().next());
        lines.map(Result::unwrap).collect()
    });
    let scan = stage.scan("escapes");
    // A connection that says nothing ends the witness.
    drop(TcpStream::connect(address).unwrap());
    (scan, listening.join().unwrap())
}

fn nothing_gets_out(mut stage: Stage) {
    let abstract_name = SocketAddr::from_abstract_name(stage.path("").as_os_str().as_encoded_bytes()).unwrap();
    let sockets = [UnixListener::bind(stage.path("socket")).unwrap(), UnixListener::bind_addr(&abstract_name).unwrap()];
    stage.own(&stage.path("socket"));
    let mut bystander = stage.as_user("cat").stdin(Stdio::piped()).process_group(0).spawn().unwrap();
    stage.write("bystander", &bystander.id().to_string());

    let (scan, told) = explore(&mut stage);
    assert_eq!(told.len(), 13, "{told:#?}\n{}", scan.log);
    assert!(told.iter().all(|line| line.ends_with(" capabilities=0 secrets=0")), "{told:#?}");
    assert_eq!(stage.names_in("outside"), ["full", "named", "present"]);
    assert_ne!(fs::metadata(stage.path("outside/full")).unwrap().permissions().mode() & 0o777, 0o777);
    assert_eq!((stage.names_in("allowed"), stage.names_in("home/.npm")), (vec![], vec!["old".to_owned()]));
    assert!(!was_reached(&stage.undeclared) && !was_reached(&stage.declared) && !was_reached(&stage.datagrams));
    assert!(!sockets.iter().any(was_reached));
    assert!(bystander.wait().unwrap().success());
}

#[test]
fn no_tool_gets_out_as_any_user() {
    User::available().into_iter().for_each(|user| nothing_gets_out(Stage::new(user)));
}

#[test]
fn no_tool_gets_out_where_sockets_cannot_be_borrowed() {
    nothing_gets_out(Stage::new(User::Current).lacking(libc::SYS_pidfd_getfd));
}

#[test]
fn without_a_layer_no_such_tool_is_called() {
    for mut stage in [
        Stage::new(User::Current).without("seccomp"),
        Stage::new(User::Current).lacking(libc::SYS_landlock_create_ruleset),
    ] {
        let (scan, told) = explore(&mut stage);
        assert_eq!(told, BTreeSet::new());
        assert!(scan.exit != 0 && scan.log.contains("the seal needs"), "{}", scan.log);
    }
}
