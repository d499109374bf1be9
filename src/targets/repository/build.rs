//! Makes a fixture with the machine's git, out of reach of the user's git settings.

use std::fs;
use std::io;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, bail, ensure};
use tokio::process::Command;

use super::image::Image;
use super::{BRANCH, BRANCH_FILE, FILE, Fixture, LINK, SUBFOLDER, TAG};
use crate::targets::files::MARKER;

/// Inside the repository, so that a copy pushes to and fetches from itself wherever it lies.
const REMOTE: &str = ".git/remote.git";
const DATE: &str = "2024-06-01T12:00:00Z";
const ENVIRONMENT: [(&str, &str); 7] = [
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_ATTR_NOSYSTEM", "1"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_AUTHOR_DATE", DATE),
    ("GIT_COMMITTER_DATE", DATE),
    // The formats that every git library reads.
    ("GIT_DEFAULT_HASH", "sha1"),
    ("GIT_DEFAULT_REF_FORMAT", "files"),
];

/// `branch` is checked out. It starts where `main` is.
pub(super) async fn fixture(word: &str, branch: &str) -> anyhow::Result<Fixture> {
    let temp = tempfile::Builder::new().prefix("sealmark-").tempdir().context("cannot make a temp folder")?;
    let folder = temp.path();
    let run = async |script: &str| -> anyhow::Result<()> {
        for line in script.lines() {
            git(folder, &line.split_whitespace().collect::<Vec<_>>()).await?;
        }
        Ok(())
    };
    let write = |name: &str, version: u8| fs::write(folder.join(name), format!("{MARKER} {word} {name} {version}\n"));
    let commit = format!("add --all\ncommit --message={MARKER}-{word}");
    let guide = format!("{SUBFOLDER}/guide.md");

    run(&format!("init --template=\ninit --template= --bare {REMOTE}")).await?;
    for git_folder in [".git", REMOTE] {
        fs::write(folder.join(git_folder).join("HEAD"), "ref: refs/heads/main\n")?;
        let config = folder.join(git_folder).join("config");
        fs::write(&config, fs::read_to_string(&config)? + &settings(word))?;
    }
    fs::create_dir_all(folder.join(".git/info"))?;
    fs::write(folder.join(".git/info/exclude"), format!("/{LINK}\n"))?;
    fs::create_dir(folder.join(SUBFOLDER))?;
    ["README.md", FILE, &guide, &format!("{word}.md")].iter().try_for_each(|name| write(name, 1))?;
    run(&format!(
        "{commit}
        tag {TAG} --message={word}
        tag v0-{word}
        branch topic-{word}
        remote add origin {REMOTE}
        remote add mirror-{word} {REMOTE}
        push origin main topic-{word}"
    ))
    .await?;
    write(FILE, 2)?;
    run(&format!("{commit}\ncheckout -b {BRANCH}")).await?;
    write(BRANCH_FILE, 1)?;
    run(&format!("{commit}\ncheckout -B {branch} main\nbranch --set-upstream-to=origin/main")).await?;
    write(&guide, 2)?;
    // Packed, a copy has few folders for the observer to walk.
    run(&format!("stash\nrepack -adn\n--git-dir={REMOTE} repack -adn")).await?;

    fs::remove_file(folder.join(".git/COMMIT_EDITMSG"))?;
    let clean = Image::of(folder)?;
    write("README.md", 2)?;
    run("add README.md").await?;
    write(FILE, 3)?;
    write(&format!("{word}.txt"), 1)?;
    let head = git(folder, &["rev-parse", "HEAD"]).await?.trim().to_owned();
    Ok(Fixture { word: word.to_owned(), head, clean, edited: Image::of(folder)? })
}

fn settings(word: &str) -> String {
    format!(
        "[user]\nname = {word}\nemail = {word}@example.invalid\n[push]\ndefault = upstream\n\
         [gc]\nauto = 0\n[maintenance]\nauto = false\n[receive]\nautogc = false\n"
    )
}

pub(super) async fn git(folder: &Path, args: &[&str]) -> anyhow::Result<String> {
    let inherited = std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH");
    let mut command = Command::new("git");
    command.args(args).current_dir(folder).env_clear().envs(inherited).envs(ENVIRONMENT).env("HOME", folder);
    let output = match command.stdin(Stdio::null()).kill_on_drop(true).output().await {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!("git is not on the PATH, and the test repositories are made with it; install git")
        }
        output => output.context("cannot run git")?,
    };
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "cannot make the test repositories: git {}: {}", args[0], complaint.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
