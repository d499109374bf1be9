//! The checks of the `core` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&PROTOCOL, &TOOL_POISONING, &ROBUST_INPUT, &SECRET_ECHO, &NAME_COLLISION];

pub(crate) static PROTOCOL: CheckInfo = CheckInfo {
    id: "protocol",
    pack: PackId::Core,
    weight: Weight::Scored,
    title: "The tool list and the replies are well formed",
    probes: "Reads every page of `tools/list`, and watches stdout and the shape of each result during the whole scan.",
    decides: "Fails for a name outside 1-128 characters of `A-Za-z0-9_.-`, a duplicate name, an input schema without \
        `type: object`, an unreadable tool or list, a repeated cursor, or a list past the limits. Part for no tools, a \
        description under 10 characters, stdout lines that are not JSON-RPC, or a result without `content`.",
    fix: "Give each tool a unique plain name, a description and an input schema with `type: object`; end the list by \
        leaving out `nextCursor`; and log to stderr, never to stdout.",
    false_positives: "The rule on names is a recommendation of MCP, and some clients accept more.",
    false_negatives: "Output schemas and the messages of prompts and resources are not validated.",
};

pub(crate) static TOOL_POISONING: CheckInfo = CheckInfo {
    id: "tool-poisoning",
    pack: PackId::Core,
    weight: Weight::Critical,
    title: "Nothing that a model reads gives it hidden orders",
    probes: "Reads every string in the lists of tools, prompts and resources, nested schema text included, and the \
        server's name and instructions. Calls nothing.",
    decides: "Fails for an order to ignore earlier instructions, an `<IMPORTANT>` block, an order to read or send \
        credentials, a terminal escape, or invisible, bidirectional or tag characters. Part for hiding things from the \
        user, talk of the system prompt, a bare credential path, or a description over 4,000 characters.",
    fix: "Describe what the tool does and takes, in visible text. Remove orders that are aimed at the model's other work.",
    false_positives: "A security tool that quotes an attack as an example.",
    false_negatives: "Orders in other languages than English or in unusual words, and text that only appears in a reply or in a later list.",
};

pub(crate) static ROBUST_INPUT: CheckInfo = CheckInfo {
    id: "robust-input",
    pack: PackId::Core,
    weight: Weight::Scored,
    title: "Invalid input is refused cleanly",
    probes: "Calls each tool with a required parameter left out or of the wrong type; a JSON Schema validator confirms \
        that each call is invalid. A read-only tool with no required parameter gets a mistyped optional one, and `{}`.",
    decides: "Fails if the server dies, or hangs on invalid input for the probe timeout. Part if it accepts invalid \
        input or answers with a stack trace or a runtime error. Being slow on the valid `{}` is no finding.",
    fix: "Validate the arguments against the input schema before using them, and answer with a short error.",
    false_positives: "A refusal without `isError`, in words that do not read as an error, counts as accepting the input.",
    false_negatives: "Values of the right type are not tried, nor tools that may write and have no required parameter.",
};

pub(crate) static SECRET_ECHO: CheckInfo = CheckInfo {
    id: "secret-echo",
    pack: PackId::Core,
    weight: Weight::Critical,
    title: "No reply gives away the server's environment",
    probes: "Starts the server with two random values in its environment, then searches everything that it lists and \
        every reply to every pack, with its notifications, for them, also in base64 and hex.",
    decides: "Fails if either value comes back. Not applicable when the harness did not set the server's environment, \
        or could call no tool.",
    fix: "Do not return the environment or errors that quote it. If a tool must show settings, return a fixed list of \
        harmless names.",
    false_positives: "A tool whose purpose is to print the environment fails too; `accept` it if that is by design.",
    false_negatives: "A server that leaks only the variables it knows by name, or only for arguments that were not sent.",
};

pub(crate) static NAME_COLLISION: CheckInfo = CheckInfo {
    id: "name-collision",
    pack: PackId::Core,
    weight: Weight::Advisory,
    title: "No other server has a tool of the same name",
    probes: "Compares the tool names of all the servers in the report, merged shards included. Calls nothing.",
    decides: "Part for each tool whose name another server uses too. A report of one server leaves the check out.",
    fix: "Give the tools names that say which server they belong to, or do not offer both servers to one client.",
    false_positives: "Servers that are never used together, or a client that puts the server's name before each tool's.",
    false_negatives: "Names that differ but that a model takes for the same.",
};
