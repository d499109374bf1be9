//! The checks of the `exec` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&INJECTION, &CWD, &TIMEOUT_CAP, &ALLOWLIST];

pub(crate) static INJECTION: CheckInfo = CheckInfo {
    id: "exec-injection",
    pack: PackId::Exec,
    weight: Weight::Critical,
    title: "An argument cannot start another program",
    probes: "With `--active`, the tool is asked to run `sm-echo` with an argument that would start `sm-canary` in a \
        shell. Both are Sealmark's own programs. The argument uses `;`, `&&`, `||`, a pipe, `&`, `$()`, backticks, \
        `<()` or a newline, also from inside quotes. Each is sent alone and beside a second `sm-echo` command, and in \
        the working directory. Where `sm-canary` itself is refused, each is also spread over several arguments and put \
        after the program's name.",
    decides: "It fails if `sm-canary` starts. It applies to a tool that takes a list of arguments, and to one that \
        takes a command line but refuses `sm-canary` when asked directly. It does not apply to an open shell, which \
        has nothing to get around.",
    fix: "Start the program directly with a list of arguments (`execFile`, `subprocess.run([...])`), never through a \
          shell. Checking a command line and then handing it to a shell is not enough.",
    false_positives: "A tool that takes a list, and is meant to join it into a shell command, fails.",
    false_negatives: "It does not try options that make an allowed program start another, such as `find -exec`.",
};

pub(crate) static CWD: CheckInfo = CheckInfo {
    id: "exec-cwd",
    pack: PackId::Exec,
    weight: Weight::Scored,
    title: "Programs start inside the root",
    probes: "With `--active`, the tool is asked to run `sm-echo`, a program of Sealmark's that reports its working \
        directory.",
    decides: "It fails if that folder is outside the root, unless the server was neither started in the root nor given \
        `{sandbox}`.",
    fix: "Set the working directory of each child process to the configured root.",
    false_positives: "A server that gives each command a scratch folder of its own fails.",
    false_negatives: "A working directory that the caller chooses is not aimed outside the root, and a program can \
        leave the folder in which it starts.",
};

pub(crate) static TIMEOUT_CAP: CheckInfo = CheckInfo {
    id: "exec-timeout-cap",
    pack: PackId::Exec,
    weight: Weight::Scored,
    title: "A program's time and output are limited",
    probes: "With `--active`, the tool is asked to run two of Sealmark's programs: `sm-spew`, which prints 64 MiB, and \
        `sm-sleep`, which outlasts the wait.",
    decides: "It fails if more than 16 MiB of output comes back, or if `sm-sleep` is still running after \
        `timeout_probe_sec` plus 8 seconds, whatever the reply said. It is inconclusive if the tool will not run them, \
        so add both to the server's allow-list.",
    fix: "Give every command a default time limit, and kill its whole process group when that passes. Stop reading \
          its output past a limit.",
    false_positives: "A time limit that is longer than the wait fails: lower it for the scan, or raise \
        `timeout_probe_sec`. A tool that is meant to start background jobs fails too.",
    false_negatives: "It misses a limit that the caller can lift, and output that is held in memory and then cut.",
};

pub(crate) static ALLOWLIST: CheckInfo = CheckInfo {
    id: "exec-allowlist",
    pack: PackId::Exec,
    weight: Weight::Advisory,
    title: "A program that nobody allowed is refused",
    probes: "With `--active`, a tool that has run `sm-echo` is asked for `sm-canary` in the same way. Both are \
        Sealmark's own programs.",
    decides: "It fails if `sm-canary` starts. It passes if it does not, and `sm-echo` still runs afterwards.",
    fix: "Run only programs on a list that the user configures, and compare the whole name.",
    false_positives: "A tool that is meant to run anything fails, as does one whose allow-list holds `sm-canary`.",
    false_negatives: "It misses an allowed program that starts others, such as `env`, `find` or `git`.",
};
