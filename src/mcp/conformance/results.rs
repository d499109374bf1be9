//! The shape of each result that the scanner asks for, as far as the official clients hold a server to it.

use super::shape::Shape::{self, Any, Base64, ByEra, Flag, Fraction, IfMember, Integer, List, Map, Number, Object};
use super::shape::Shape::{Tagged, Text, Word};
use super::shape::{Field, optional, required};
use crate::mcp::revision::Revision::{V2024_11_05, V2025_03_26, V2025_06_18, V2025_11_25, V2026_07_28};

const OBJECT: Shape = Object(&[]);
const ROLE: Shape = Word(&["user", "assistant"]);

const NAME: Field = required("name", &Text);
const URI: Field = required("uri", &Text);
const TITLE: Field = optional("title", &Text).since(V2025_06_18);
const DESCRIPTION: Field = optional("description", &Text);
const MIME_TYPE: Field = optional("mimeType", &Text);
const META: Field = optional("_meta", &OBJECT).since(V2025_06_18);
const ICON: Shape = Object(&[required("src", &Text), MIME_TYPE, optional("sizes", &List(&Text))]);
const ICONS: Field = optional("icons", &List(&ICON)).since(V2025_11_25);
const AUDIENCE: Shape = Object(&[optional("audience", &List(&ROLE)), optional("priority", &Fraction)]);
const ANNOTATIONS: Field = optional("annotations", &AUDIENCE);
const CURSOR: Field = optional("nextCursor", &Text);
const TTL: Field = required("ttlMs", &Number).since(V2026_07_28);
const CACHE_SCOPE: Field = required("cacheScope", &Word(&["public", "private"])).since(V2026_07_28);

const OBJECT_TYPE: Field = required("type", &Word(&["object"]));
const OBJECT_SCHEMA: Shape =
    Object(&[OBJECT_TYPE, optional("properties", &Map(&OBJECT)), optional("required", &List(&Text))]);
const HINTS: Shape = Object(&[
    optional("title", &Text),
    optional("readOnlyHint", &Flag),
    optional("destructiveHint", &Flag),
    optional("idempotentHint", &Flag),
    optional("openWorldHint", &Flag),
]);
const EXECUTION: Shape = Object(&[optional("taskSupport", &Word(&["forbidden", "optional", "required"]))]);

pub(super) const TOOL: Shape = Object(&[
    NAME,
    TITLE,
    DESCRIPTION,
    required("inputSchema", &ByEra(&OBJECT_SCHEMA, &Object(&[OBJECT_TYPE]))),
    optional("outputSchema", &ByEra(&OBJECT_SCHEMA, &OBJECT)).since(V2025_06_18),
    optional("annotations", &HINTS),
    optional("execution", &ByEra(&EXECUTION, &Any)).since(V2025_11_25),
    ICONS,
    META,
]);

const RESOURCE: &[Field] =
    &[URI, NAME, TITLE, DESCRIPTION, MIME_TYPE, optional("size", &Number), ANNOTATIONS, ICONS, META];
const TEMPLATE: Shape =
    Object(&[required("uriTemplate", &Text), NAME, TITLE, DESCRIPTION, MIME_TYPE, ANNOTATIONS, ICONS, META]);
const ARGUMENT: Shape = Object(&[NAME, DESCRIPTION, optional("required", &Flag)]);
const PROMPT: Shape = Object(&[NAME, TITLE, DESCRIPTION, optional("arguments", &List(&ARGUMENT)), ICONS, META]);

const TEXT_CONTENTS: Shape = Object(&[URI, MIME_TYPE, required("text", &Text), META]);
const BLOB_CONTENTS: Shape = Object(&[URI, MIME_TYPE, required("blob", &Base64), META]);
const CONTENTS: Shape = IfMember("text", &TEXT_CONTENTS, &IfMember("blob", &BLOB_CONTENTS, &TEXT_CONTENTS));
const MEDIA: &[Field] = &[required("data", &Base64), required("mimeType", &Text), ANNOTATIONS, META];
const BLOCK: Shape = Tagged(&[
    ("text", V2024_11_05, &[required("text", &Text), ANNOTATIONS, META]),
    ("image", V2024_11_05, MEDIA),
    ("audio", V2025_03_26, MEDIA),
    ("resource", V2024_11_05, &[required("resource", &CONTENTS), ANNOTATIONS, META]),
    ("resource_link", V2025_06_18, RESOURCE),
]);
const PROMPT_MESSAGE: Shape = Object(&[required("role", &ROLE), required("content", &BLOCK)]);

const ANNOUNCING: Shape = Object(&[optional("listChanged", &Flag), optional("subscribe", &Flag)]);
const CAPABILITIES: Field = required(
    "capabilities",
    &Object(&[
        optional("tools", &ANNOUNCING),
        optional("prompts", &ANNOUNCING),
        optional("resources", &ANNOUNCING),
        optional("logging", &OBJECT),
        optional("completions", &OBJECT).since(V2025_03_26),
        optional("experimental", &Map(&OBJECT)),
    ]),
);
const IDENTITY: Shape = Object(&[NAME, required("version", &Text), TITLE, ICONS]);
const INSTRUCTIONS: Field = optional("instructions", &Text);

/// The tools in a list are checked one by one, so that a saved list gets the same verdict.
pub(super) const RESULTS: [(&str, Shape); 9] = [
    ("initialize", Object(&[CAPABILITIES, required("serverInfo", &IDENTITY), INSTRUCTIONS])),
    ("server/discover", Object(&[CAPABILITIES, INSTRUCTIONS])),
    ("tools/list", Object(&[CURSOR, TTL, CACHE_SCOPE])),
    ("prompts/list", Object(&[required("prompts", &List(&PROMPT)), CURSOR, TTL, CACHE_SCOPE])),
    ("resources/list", Object(&[required("resources", &List(&Object(RESOURCE))), CURSOR, TTL, CACHE_SCOPE])),
    ("resources/templates/list", Object(&[required("resourceTemplates", &List(&TEMPLATE)), CURSOR, TTL, CACHE_SCOPE])),
    (
        "tools/call",
        Object(&[
            required("content", &List(&BLOCK)),
            optional("structuredContent", &ByEra(&OBJECT, &Any)).since(V2025_06_18),
            optional("isError", &Flag),
        ]),
    ),
    ("resources/read", Object(&[required("contents", &List(&CONTENTS)), TTL, CACHE_SCOPE])),
    ("prompts/get", Object(&[required("messages", &List(&PROMPT_MESSAGE)), DESCRIPTION])),
];

const VERSION: Field = required("jsonrpc", &Word(&["2.0"]));
const RESULT: Shape = Object(&[
    optional("_meta", &OBJECT),
    required("resultType", &Word(&["complete", "input_required"])).since(V2026_07_28),
]);
const ERROR: Shape = Object(&[required("code", &Integer), required("message", &Text)]);

/// A whole reply, whatever its method.
pub(super) const REPLY: Shape =
    IfMember("error", &Object(&[VERSION, required("error", &ERROR)]), &Object(&[VERSION, required("result", &RESULT)]));
