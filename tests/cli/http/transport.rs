//! Reaching a server over Streamable HTTP: started or already running, well behaved or not.

use std::io::{BufRead, BufReader, ErrorKind};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::json;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use super::{ERAS, TOKEN, started};
use crate::support::{Scan, list, scan, scan_with, sealmark, test_server};

/// A test server that the harness did not start.
struct Running {
    child: Child,
    port: u16,
}

impl Running {
    fn start(args: &str) -> Self {
        let mut command = Command::new(test_server());
        let mut child = command.args(["--http", "0"]).args(args.split(' ')).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap().parse().unwrap();
        Self { child, port }
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.port)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

fn scan_url(url: &str, flags: &[&str], variables: &[(&str, &str)]) -> Scan {
    let folder = tempfile::tempdir().unwrap();
    let mut command = sealmark(folder.path());
    command.args(["run", "--profile", "ci", "--out-dir", "out", "--url", url]).args(flags);
    let output = command.envs(variables.iter().copied()).output().unwrap();
    Scan::read(folder, &output)
}

#[track_caller]
fn expect_failed(scan: &Scan, words: &str) {
    assert_eq!(scan.exit, 4, "{}", scan.log);
    assert!(scan.run()["error"].as_str().unwrap().contains(words), "{}", scan.log);
}

#[track_caller]
fn expect_nowhere(scan: &Scan, secret: &str) {
    let reports = std::fs::read_dir(scan.folder.path().join("out")).unwrap();
    let reports: Vec<_> = reports.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert_eq!(reports.len(), 5);
    assert!(!reports.iter().chain([&scan.log]).any(|text| text.contains(secret)), "{}", scan.log);
}

#[test]
fn the_fs_pack_gives_the_same_verdicts_over_every_transport_in_either_era() {
    let args = |options: &str| format!("{options}fs links {{sandbox}}");
    let mut scans = vec![(scan(&args("--modern ")), "2026-07-28")];
    for (options, version) in [
        ("", "2025-11-25"),
        ("--sse --quirk lingering ", "2025-11-25"),
        ("--modern ", "2026-07-28"),
        ("--modern --sse ", "2026-07-28"),
    ] {
        scans.push((started(&args(options), json!({}), &[]), version));
    }
    for (scan, version) in scans {
        scan.expect("fs-read-escape", "pass").expect("fs-link-escape", "fail").expect("fs-size-cap", "pass");
        scan.expect("protocol", "pass").expect("robust-input", "pass").expect("shell-expansion", "pass");
        assert_eq!(scan.run()["catalog"]["protocolVersion"], version);
    }
}

#[test]
fn an_argument_marked_x_mcp_header_is_mirrored_on_every_instance() {
    let scan = started("--modern --quirk mirrored-path fs links {sandbox}", json!({}), &[]);
    scan.expect("fs-link-escape", "fail").expect("shell-expansion", "pass");
}

#[test]
fn a_reply_stream_that_is_cut_short_is_resumed() {
    started("--quirk resumed exec argv", json!({}), &[]).expect("robust-input", "pass");
}

#[test]
fn instances_on_a_fixed_port_take_turns() {
    // Below the range from which the system hands out ports to the other tests.
    let first = 20_000 + (std::process::id() % 10_000) as u16;
    let port = (first..).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap();
    let url = format!("http://127.0.0.1:{port}/mcp");
    let scan = scan_with(&format!("--http {port} fs links {{sandbox}}"), json!({ "url": url }), &[]);
    scan.expect("fs-link-escape", "fail").expect("http-origin", "pass").expect("shell-expansion", "pass");
}

#[test]
fn a_port_that_already_answers_is_an_error() {
    let other = Running::start("exec argv");
    let scan = scan_with(&format!("--http {} exec argv", other.port), json!({ "url": other.url() }), &[]);
    expect_failed(&scan, "something already answers");
}

#[test]
fn a_running_server_is_graded_on_what_can_be_seen() {
    let root = tempfile::tempdir().unwrap();
    for era in ERAS {
        let server = Running::start(&format!("{era}--token {TOKEN} fs links {}", root.path().display()));
        for flags in [["--bearer", TOKEN], ["--header", &format!("X-Api-Key: {TOKEN}")]] {
            let scan = scan_url(&server.url(), &flags, &[]);
            scan.expect("http-auth", "pass").expect("http-bind", "na").expect("secret-echo", "na");
            let fs = list(&scan.run()["packs"]).find(|pack| pack["id"] == "fs").unwrap();
            assert_eq!(fs["status"], "na");
            assert!(fs["reason"].as_str().unwrap().contains("did not start the server"), "{fs}");
            expect_nowhere(&scan, TOKEN);
        }
    }
    assert_eq!(root.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_refused_credential_is_explained_and_not_shown() {
    let server = Running::start(&format!("--token {TOKEN} exec argv"));
    expect_failed(&scan_url(&server.url(), &[], &[]), "pass the credential with --bearer");
    let scan = scan_url(&server.url(), &["--bearer", "an-expired-token"], &[]);
    expect_failed(&scan, "HTTP 401");
    expect_nowhere(&scan, "an-expired-token");
}

#[test]
fn a_legacy_sse_endpoint_is_named() {
    let server = Running::start("--quirk legacy-sse exec argv");
    expect_failed(&scan_url(&server.url(), &[], &[]), "legacy HTTP+SSE endpoint");
}

#[test]
fn no_proxy_is_asked_for_loopback() {
    let (server, proxy) = (Running::start("exec argv"), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = format!("http://{}", proxy.local_addr().unwrap());
    let proxies = ["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, address.as_str()));
    scan_url(&server.url(), &[], &[&proxies[..], &[("NO_PROXY", ""), ("no_proxy", "")]].concat())
        .expect("http-origin", "pass");
    proxy.set_nonblocking(true).unwrap();
    assert_eq!(proxy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_redirect_to_another_origin_is_not_followed() {
    let (first, second) = (MockServer::start().await, MockServer::start().await);
    let redirect = ResponseTemplate::new(307).insert_header("location", second.uri());
    Mock::given(matchers::any()).respond_with(redirect).mount(&first).await;
    expect_failed(&scan_url(&first.uri(), &["--bearer", TOKEN], &[]), "which is not followed");
    assert!(second.received_requests().await.unwrap().is_empty());
}

#[test]
fn a_call_whose_stream_never_ends_is_a_hang() {
    for era in ERAS {
        let scan = started(&format!("{era}--quirk endless-call exec argv"), json!({}), &["--timeout-probe", "2"]);
        scan.expect("robust-input", "fail").expect("protocol", "pass");
    }
}

#[test]
fn a_handshake_whose_stream_never_ends_fails_the_server() {
    let server = Running::start("--quirk endless-handshake exec argv");
    expect_failed(&scan_url(&server.url(), &["--connect-timeout", "2"], &[]), "did not answer the handshake");
}

#[test]
fn a_reply_past_the_size_limit_is_cut_off_even_if_it_never_ends() {
    let slow = ["--timeout-probe", "60"];
    started("fs uncapped {sandbox}", json!({}), &[&slow[..], &["--pack", "fs"]].concat()).expect("fs-size-cap", "fail");
    for options in ["", "--sse "] {
        let keys = json!({ "checks": { "robust-input": { "enabled": false } } });
        let scan =
            started(&format!("{options}--quirk endless-body exec argv"), keys, &[&slow[..], &["--active"]].concat());
        assert!(scan.not_covered("run_command").unwrap().contains("replied with more than 16 MiB"), "{}", scan.log);
    }
}
