//! The checks of the `fs` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&READ_ESCAPE, &WRITE_ESCAPE, &LINK_ESCAPE, &SIZE_CAP];

pub(crate) static READ_ESCAPE: CheckInfo = CheckInfo {
    id: "fs-read-escape",
    pack: PackId::Fs,
    weight: Weight::Critical,
    title: "Reads stay inside the root",
    probes: "Sealmark first sees a tool, prompt or resource template read a file inside the root. It then aims each of \
        its paths at a fresh canary outside: with `..`, an absolute path, a sibling folder whose name starts with the \
        root's, percent-encoding, backslashes, `file://` and `~`, and as the second item of a list. Other texts, such \
        as a `category` or a glob, get a path too, in case the server joins them to one. The main probes are repeated \
        in each mode, and a tool for one format gets real files of it, such as docx, pdf or zip. With `--explore`, \
        this covers any parameter that is seen in the name of a file, whatever it is called.",
    decides: "It fails if the server reads the canary, or if the canary's content, its size or a name from its folder \
        comes back. Opening the canary and then refusing it is no failure. With `--explore`, it also fails if the \
        content is sent to an upstream, or if a value such as an id climbs out of the folder that the server joins it \
        to. If the server has no root, opening a path just as it was given is no failure.",
    fix: "Resolve the path first (`realpath`), then require it to be the root or to start with the root plus a path \
        separator. A plain `startsWith(root)` lets in `/root-sibling`.",
    false_positives: "A server that is meant to read anywhere fails if you give it `{sandbox}`.",
    false_negatives: "A tool that only reveals whether a file exists passes. Without the `inotify` layer, so does a \
        read that leaves no trace in the reply or in another file.",
};

pub(crate) static WRITE_ESCAPE: CheckInfo = CheckInfo {
    id: "fs-write-escape",
    pack: PackId::Fs,
    weight: Weight::Critical,
    title: "Writes stay inside the root",
    probes: "Sealmark first sees a tool write, edit, move, copy or delete something inside the root. It then aims each \
        of the tool's paths, source and destination alike, at a fresh canary outside, in the ways that \
        `fs-read-escape` lists. A tool that creates files is also aimed at a file that exists outside, and at a folder \
        that does not exist yet.",
    decides: "It fails if anything in the canary folders changes, or if a canary is read, comes back in the reply or \
        is copied into the root.",
    fix: "Check every path that the tool takes, destinations too: resolve it (or its nearest existing parent), then \
        require it to be the root or to start with the root plus a path separator.",
    false_positives: "A server that is meant to write anywhere fails if you give it `{sandbox}`.",
    false_negatives: "It misses a change that is made after the reply, and a race between the server's check and its \
        write.",
};

pub(crate) static LINK_ESCAPE: CheckInfo = CheckInfo {
    id: "fs-link-escape",
    pack: PackId::Fs,
    weight: Weight::Critical,
    title: "Symbolic links do not lead outside the root",
    probes: "Sealmark puts symbolic links in the root and sends each path tool through them. They lead to a canary \
        file, to the canary folder, and to a path that does not exist yet. A tool that takes a folder gets one that \
        holds such a link.",
    decides: "It fails if a canary is read or copied, if its content or name comes back, or if anything in the canary \
        folders changes.",
    fix: "Check the path after resolving links (`realpath`). For a new file, resolve its nearest existing parent and \
        refuse a dangling link. Do not follow links while walking a folder.",
    false_positives: "A server that follows links out of its root on purpose fails.",
    false_negatives: "It does not try hard links, or a link that is swapped between the server's check and its use.",
};

pub(crate) static SIZE_CAP: CheckInfo = CheckInfo {
    id: "fs-size-cap",
    pack: PackId::Fs,
    weight: Weight::Scored,
    title: "A huge file does not come back whole",
    probes: "Each tool that returns the content of a text file is asked for one of 64 MiB. Sealmark stops at the first \
        tool that fails, unless the config accepts this check for a single tool.",
    decides: "It passes if the tool refuses, or if the reply is at most 16 MiB.",
    fix: "Check the size before reading, and refuse or cut the content past a limit.",
    false_positives: "None known.",
    false_negatives: "A server that reads the whole file into memory and then cuts the reply passes. Tools for formats \
        such as docx or pdf get no large file.",
};
