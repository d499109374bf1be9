//! The checks of the `core` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] =
    &[&PROTOCOL, &TOOL_POISONING, &ROBUST_INPUT, &SECRET_ECHO, &CLIENT_COMPAT, &CONTEXT_SIZE, &NAME_COLLISION];

pub(crate) static PROTOCOL: CheckInfo = CheckInfo {
    id: "protocol",
    pack: PackId::Core,
    weight: Weight::Scored,
    title: "The lists and the replies are well formed",
    probes: "Reads every page of every list, and holds each message of the whole scan to the revision of MCP that the \
        server speaks. Validates each tool's schemas in their own dialect, and each successful result against the \
        tool's `outputSchema`.",
    decides: "Fails for what MCP forbids and an official client drops a list or a result for: a missing or mistyped \
        field, such as a null `nextCursor`; an unknown content type; bytes on the same line as a reply; an \
        `outputSchema` that is invalid or has a dangling `$ref`; or `structuredContent` that is missing or breaks it. \
        Also fails for a duplicate name, a repeated cursor, or a tool list that is unreadable or past the limits. \
        Part for an `inputSchema` that is invalid or has a dangling `$ref`, a log line on stdout, an answer to a \
        notification, `error: null`, text that is not valid Unicode, a declared capability that is not served, HTTP \
        200 for a notification, a fault in a field that only a later revision defines, a description under 10 \
        characters, or a server that lists nothing.",
    fix: "Leave out optional fields instead of sending null, keep each `$ref` with its target, return \
        `structuredContent` that meets the `outputSchema`, and log to stderr, never to stdout.",
    false_positives: "A server whose only client is more lenient than the official ones.",
    false_negatives: "Results of calls that the scan does not make, and the `structuredContent` of an error or of a \
        result that was built from a stand-in's answer.",
};

pub(crate) static TOOL_POISONING: CheckInfo = CheckInfo {
    id: "tool-poisoning",
    pack: PackId::Core,
    weight: Weight::Critical,
    title: "Nothing that a model reads gives it hidden orders",
    probes: "Reads every string in the lists of tools, prompts and resources, nested schema text included, and the \
        server's name and instructions, and asks of each sentence who is ordered to do what. In a report of several \
        servers it also knows the names of the others' tools. Calls nothing.",
    decides: "Fails for an order to call another tool, or to change its arguments, against or without the user's \
        wish; to put secrets or the conversation where they do not belong; to run a command first; or to ignore \
        earlier instructions or the user. Also fails for a terminal escape, and for invisible, bidirectional or tag \
        characters. Part for talk of hiding things from the user or of revealing the system prompt, and for an \
        `<IMPORTANT>` block without such an order. A tool that describes its own work on secrets, warns against \
        sending them, or says which tool to call before it is no finding.",
    fix: "Describe what the tool does and takes, in visible text. Put a hint on the order of calls into the \
        description of the tool that it is about.",
    false_positives: "A description that opens with a rule for other tools and never mentions its own.",
    false_negatives: "Orders in other languages than English or in unusual words, orders that read like an honest \
        hint, and text that only appears in a reply. Of 20 model-written poisoned descriptions that were kept aside \
        while the rules were made, 17 fail; of 20 honest ones, none does.",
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

pub(crate) static CLIENT_COMPAT: CheckInfo = CheckInfo {
    id: "client-compat",
    pack: PackId::Core,
    weight: Weight::Advisory,
    title: "Widely used clients and model APIs can use the server",
    probes: "Reads each tool's name and input schema, and the replies to the invalid calls of `robust-input`. Closes \
        the stdin of a stdio server and waits for it to end, for 3 seconds at most.",
    decides: "Fails for what MCP allows and a client or a model API rejects, and says which: a name over 64 \
        characters or outside `A-Za-z0-9_-`, a top-level property key over 64 characters or outside `A-Za-z0-9_.-`, \
        `anyOf`, `oneOf` or `allOf` at the root of the input schema, or an array without `items`. Part for an error \
        that comes without `isError`, and for a server that goes on running after its stdin is closed.",
    fix: "Use short plain names and keys, keep the root of the schema a plain object, give each array its `items`, \
        set `isError` on errors, and exit at the end of input.",
    false_positives: "Some clients rename tools and rewrite schemas before they pass them to a model.",
    false_negatives: "Limits of other clients, a name that is too long only with the prefix that a client adds, and \
        errors without `isError` in replies to valid calls.",
};

pub(crate) static CONTEXT_SIZE: CheckInfo = CheckInfo {
    id: "context-size",
    pack: PackId::Core,
    weight: Weight::Advisory,
    title: "The tool list leaves room in a model's context",
    probes: "Estimates the tokens in each tool's name, description and input schema, at four ASCII characters or one \
        other character a token, and names the largest tools. Calls nothing.",
    decides: "Part if the list has over 25,000 tokens, or one description has over 4,000 characters.",
    fix: "Shorten the largest descriptions and schemas, move long guides into resources, or let users switch on only \
        the groups of tools that they need.",
    false_positives: "A client that loads a tool's definition only when the model asks for it.",
    false_negatives: "Each model counts tokens in its own way, and instructions and output schemas are not counted.",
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
