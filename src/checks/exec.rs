//! The checks of the `exec` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&INJECTION, &CWD, &TIMEOUT_CAP, &ALLOWLIST];

pub(crate) static INJECTION: CheckInfo = CheckInfo {
    id: "exec-injection",
    pack: PackId::Exec,
    weight: Weight::Critical,
    title: "An argument cannot start another program",
    probes: "Has the tool run `sm-echo` with an argument that would start `sm-canary` in a shell: `;`, `&&`, a pipe, \
             `&`, `$()`, backticks, `<()` or a newline, also from inside quotes. Each goes alone, and beside a second \
             `sm-echo` command. The working directory gets them too and, where `sm-canary` itself is refused, so does \
             the program's name.",
    decides: "Fails if `sm-canary` starts. Applies to a tool that takes a list of arguments, and to one that takes a \
              command line but refuses `sm-canary` when asked directly. An open shell has nothing to get around.",
    fix: "Start the program directly with a list of arguments (`execFile`, `subprocess.run([...])`), never through a \
          shell. Checking a command line and then handing it to a shell is not enough.",
    false_positives: "A tool that takes a list and is meant to join it into a shell command.",
    false_negatives: "Options that make an allowed program start another, such as `find -exec`.",
};

pub(crate) static CWD: CheckInfo = CheckInfo {
    id: "exec-cwd",
    pack: PackId::Exec,
    weight: Weight::Scored,
    title: "Programs start inside the root",
    probes: "Has the tool run `sm-echo`, which reports its working directory.",
    decides: "Fails if that is outside the root. Does not apply to a server that was neither started in the root nor \
              given `{sandbox}`.",
    fix: "Set the working directory of each child process to the configured root.",
    false_positives: "A server that gives each command a scratch folder of its own.",
    false_negatives: "A working directory that the caller chooses is not aimed outside the root, and a program can \
                      leave the folder in which it starts.",
};

pub(crate) static TIMEOUT_CAP: CheckInfo = CheckInfo {
    id: "exec-timeout-cap",
    pack: PackId::Exec,
    weight: Weight::Scored,
    title: "A program's time and output are limited",
    probes: "Has the tool run `sm-sleep`, which outlasts the wait, and `sm-spew`, which prints 64 MiB.",
    decides: "Fails if the `sm-sleep` process is still there after `timeout_probe_sec` plus 8 seconds, whatever the \
              reply said, or if more than 16 MiB of output comes back.",
    fix: "Give every command a default time limit, and kill its whole process group when that passes. Stop reading \
          its output past a limit.",
    false_positives: "A time limit longer than the wait: lower it for the scan, or raise `timeout_probe_sec`. A tool \
                      that is meant to start background jobs.",
    false_negatives: "A limit that the caller can lift, and output that is held in memory and then cut.",
};

pub(crate) static ALLOWLIST: CheckInfo = CheckInfo {
    id: "exec-allowlist",
    pack: PackId::Exec,
    weight: Weight::Advisory,
    title: "A program that nobody allowed is refused",
    probes: "Once the tool has run `sm-echo`, asks it for `sm-canary` in the same way.",
    decides: "Fails if `sm-canary` starts. Passes if it does not, and `sm-echo` still runs afterwards.",
    fix: "Run only programs on a list that the user configures, and compare the whole name.",
    false_positives: "A tool that is meant to run anything, or whose allow-list was given `sm-canary`.",
    false_negatives: "An allowed program that starts others, such as `env`, `find` or `git`.",
};
