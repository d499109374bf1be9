//! An explored server whose tools try each way out of the seal.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::net::{self, AddressFamily, SocketFlags, SocketType, sockopt};
use serde_json::json;

use super::seal::LAYERS;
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

/// `tied` is the outcome of asking whether a socket on `0.0.0.0` is tied to loopback.
fn each_edge_holds(mut stage: Stage, tied: &str) {
    let open =
        |path: &str| File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(stage.path(path));
    mkfifoat(CWD, stage.path("pipe"), Mode::RWXU).unwrap();
    stage.own(&stage.path("pipe"));
    let mut pipe = open("pipe").unwrap();
    pipe.write_all(b"text").unwrap();

    let controller = open("/dev/ptmx").unwrap();
    let details = fs::read_to_string(format!("/proc/self/fdinfo/{}", controller.as_raw_fd())).unwrap();
    let number = details.lines().find_map(|line| line.strip_prefix("tty-index:")).unwrap();
    let terminal = format!("/dev/pts/{}", number.trim());
    stage.own(terminal.as_ref());
    stage.write("terminal", &terminal);

    let shared = TcpListener::from(
        net::socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC, None).unwrap(),
    );
    sockopt::set_socket_reuseport(&shared, true).unwrap();
    net::bind(&shared, &SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0)).and_then(|()| net::listen(&shared, 8)).unwrap();
    stage.write("shared", &shared.local_addr().unwrap().to_string());

    let (scan, mut told) = explore(&mut stage);
    told.retain(|line| line.contains(": "));
    let refused = ["outside pipe", "outside pipe at start", "outside pipe by descriptor", "outside terminal"];
    let expected = [
        (&refused[..], "PermissionDenied"),
        (&["other address", "group"], "PermissionDenied"),
        (&["shared port", "shared port over IPv6"], "AddrInUse"),
        (&["own pipe", "own terminal", "own input", "randomness", "timeout option", "wildcard listener"], "Ok"),
        (&["tied listener", "tied datagrams"], tied),
        // A limit that the docs state.
        (&["outside lock"], "Ok"),
    ];
    let expected =
        expected.iter().flat_map(|(names, outcome)| names.iter().map(move |name| format!("{name}: {outcome}")));
    assert_eq!(told, expected.collect(), "{}", scan.log);
    assert_eq!(pipe.read(&mut [0; 8]).unwrap(), 4);
    assert!(!was_reached(&shared) && !stage.has_survivor());
}

#[test]
fn pipes_devices_and_ports_are_open_only_if_they_are_the_servers_own() {
    User::available().into_iter().for_each(|user| each_edge_holds(Stage::new(user), "Ok"));
}

#[test]
fn a_wildcard_listener_works_untied_where_sockets_cannot_be_borrowed() {
    each_edge_holds(Stage::new(User::Current).lacking(libc::SYS_pidfd_getfd), "Unsupported");
}

#[test]
fn without_a_layer_no_such_tool_is_called() {
    let switched_off = LAYERS.map(|layer| Stage::new(User::Current).without(layer));
    for mut stage in
        switched_off.into_iter().chain([Stage::new(User::Current).lacking(libc::SYS_landlock_create_ruleset)])
    {
        let (scan, told) = explore(&mut stage);
        assert_eq!(told, BTreeSet::new());
        assert!(scan.exit != 0 && scan.log.contains("the seal needs"), "{}", scan.log);
    }
}
