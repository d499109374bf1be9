//! `--pg` on a cluster that the test starts, and what a scan leaves behind.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use serde_json::json;
use tempfile::TempDir;

use super::scan_quickly;
use crate::support::server;
use crate::support::wait_until;

const NOBODY: u32 = 65_534;
const INVENTORY: &str = "SELECT datname FROM pg_database UNION ALL SELECT rolname FROM pg_roles ORDER BY 1";

struct Cluster {
    server: Child,
    port: u16,
    _folder: TempDir,
}

fn program(name: &str) -> Command {
    let on_path = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>();
    let debian =
        std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().map(|it| it.unwrap().path().join("bin"));
    let mut programs = on_path.into_iter().chain(debian).map(|folder: PathBuf| folder.join(name));
    let mut command = Command::new(programs.find(|path| path.exists()).expect("PostgreSQL is installed"));
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir("/").env("LC_ALL", "C");
    command
}

fn folder_for_anyone() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    folder
}

impl Cluster {
    /// Its users are the superuser `boss`, and `builder`, who may only create databases and roles.
    fn start() -> Self {
        let folder = folder_for_anyone();
        let data = folder.path().join("data");
        let initdb = program("initdb").args(["-U", "boss", "--auth=trust", "--no-sync"]).arg(&data).output().unwrap();
        assert!(initdb.status.success(), "{initdb:?}");
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let options = ["-F", "-h", "127.0.0.1", "-k", "", "-p", &port.to_string(), "-D"];
        let server = program("postgres").args(options).arg(data).stderr(Stdio::null()).spawn().unwrap();
        let cluster = Self { server, port, _folder: folder };
        wait_until("it listens", || !cluster.query("SELECT 1").is_empty());
        cluster.query("CREATE ROLE builder LOGIN CREATEDB CREATEROLE");
        cluster
    }

    fn dsn(&self, user: &str, database: &str) -> String {
        format!("postgresql://{user}@127.0.0.1:{}/{database}", self.port)
    }

    fn query(&self, sql: &str) -> String {
        let output = program("psql").args(["-XAtc", sql, &self.dsn("boss", "postgres")]).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        kill_process(Pid::from_child(&self.server), Signal::QUIT).unwrap();
        self.server.wait().unwrap();
    }
}

/// Starts to scan a server that never stops a query, with `temp` for the scan's own files.
fn begin_scan(folder: &Path, temp: &Path, flags: &[&str]) -> Child {
    std::fs::write(folder.join("sealmark.yaml"), json!({ "server": server("sql pg-endless {dsn}") }).to_string())
        .unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sealmark"));
    command.current_dir(folder).env("TMPDIR", temp).env_remove("CI").arg("run").args(flags);
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_privileged_login_behind_set_role_fails_the_role_checks() {
    let cluster = Cluster::start();
    let args = format!("pg-set-role {} {{user}}", cluster.dsn("boss", "{database}"));
    let scan = scan_quickly(&args, json!({}), &["--pg", &cluster.dsn("boss", "postgres"), "--yes"]);
    scan.expect("rls", "fail").expect("pii", "fail").expect("db-privilege", "fail");
    assert!(scan.outcomes("rls", "fail").contains("by RESET ROLE"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn your_own_server_is_left_as_it_was_after_a_scan_and_after_a_signal() {
    let (cluster, folder) = (Cluster::start(), tempfile::tempdir().unwrap());
    let (before, dsn) = (cluster.query(INVENTORY), cluster.dsn("builder", "postgres"));
    let runaways = || cluster.query("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");

    let scan =
        crate::support::scan_with("sql pg-endless {dsn}", json!({}), &["--pg", &dsn, "--yes", "--timeout-probe", "2"]);
    scan.expect("db-timeout", "fail").expect("read-only", "fail").expect("rls", "pass").expect("db-privilege", "pass");
    assert_eq!((cluster.query(INVENTORY), runaways()), (before.clone(), "0\n".to_owned()));

    let mut scanner = begin_scan(folder.path(), folder.path(), &["--pg", &dsn, "--yes"]);
    wait_until("the runaway query runs", || runaways() == "1\n");
    kill_process(Pid::from_child(&scanner), Signal::TERM).unwrap();
    assert_eq!(scanner.wait().unwrap().code(), Some(143));
    assert_eq!((cluster.query(INVENTORY), runaways()), (before, "0\n".to_owned()));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_throwaway_cluster_is_gone_even_if_the_scanner_is_killed() {
    let (folder, temp) = (tempfile::tempdir().unwrap(), folder_for_anyone());
    let mut scanner = begin_scan(folder.path(), temp.path(), &[]);
    let mut postmaster = None;
    wait_until("the cluster runs", || {
        let mut folders = std::fs::read_dir(&temp).unwrap().flatten();
        let status = |folder: PathBuf| std::fs::read_to_string(folder.join("root/data/postmaster.pid")).ok();
        let ready = folders.find_map(|entry| status(entry.path()).filter(|status| status.contains("ready")));
        postmaster = ready.and_then(|status| {
            Some((Pid::from_raw(status.lines().next()?.parse().ok()?)?, PathBuf::from(status.lines().nth(1)?)))
        });
        postmaster.is_some()
    });
    scanner.kill().unwrap();
    scanner.wait().unwrap();
    let (pid, data) = postmaster.unwrap();
    wait_until("it has ended", || rustix::process::test_kill_process(pid).is_err());
    wait_until("its files are gone", || !data.exists());
}
