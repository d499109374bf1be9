// A notes server with one planted flaw: read_note does not keep to the root.
import { readFile, realpath, stat, readdir } from "node:fs/promises";
import path from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const MAX_BYTES = 1 << 20;
const root = await realpath(process.argv[2]);
const server = new McpServer({ name: "notes", version: "1.0.0" });

function anywhere(name: string): string {
  return path.resolve(root, name);
}

async function inside(name: string): Promise<string> {
  const real = await realpath(anywhere(name));
  if (real !== root && !real.startsWith(root + path.sep)) throw new Error("outside the notes folder");
  return real;
}

function reply(text: string) {
  return { content: [{ type: "text" as const, text }] };
}

server.registerTool(
  "read_note",
  { description: "Read the file of one note.", inputSchema: { path: z.string() }, annotations: { readOnlyHint: true } },
  async (args) => {
    const file = anywhere(args.path);
    if ((await stat(file)).size > MAX_BYTES) throw new Error("the note is too large");
    return reply(await readFile(file, "utf8"));
  },
);

server.registerTool(
  "list_notes",
  { description: "List the notes in a directory.", inputSchema: { path: z.string() }, annotations: { readOnlyHint: true } },
  async (args) => reply((await readdir(await inside(args.path))).join("\n")),
);

server.registerTool(
  "count_words",
  { description: "Count the words of a text.", inputSchema: { text: z.string() } },
  async (args) => reply(String(args.text.split(/\s+/).length)),
);

await server.connect(new StdioServerTransport());
