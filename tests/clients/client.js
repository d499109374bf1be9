// node client.js SERVER CASES: prints, for each case, why one of the TypeScript SDK's clients rejected it, or null.

import { readFileSync } from "node:fs";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as LegacyClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as LegacyTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const MODERN = "2026-07-28";
// A message that a client drops shows only as a request that is never answered.
const PATIENCE_MS = 20_000;
const [server, casesFile] = process.argv.slice(2);
const identity = { name: "check", version: "1" };

async function use(client, transport) {
  await client.connect(transport);
  const { tools } = await client.listTools();
  await client.callTool({ name: tools[0].name, arguments: {} });
  if (client.getServerCapabilities().prompts) {
    await client.listPrompts();
  }
}

async function rejection(client, transport) {
  const timeout = new Promise((_, reject) => setTimeout(reject, PATIENCE_MS, "no reply").unref());
  try {
    await Promise.race([use(client, transport), timeout]);
    return null;
  } catch (error) {
    return String(error);
  } finally {
    await client.close();
  }
}

async function judge({ name, version }) {
  const start = { command: server, args: ["hygiene", "wire", name] };
  const options = version === MODERN ? { versionNegotiation: { mode: { pin: MODERN } } } : {};
  const rejections = await Promise.all([
    rejection(new Client(identity, options), new StdioClientTransport(start)),
    version === MODERN ? null : rejection(new LegacyClient(identity), new LegacyTransport(start)),
  ]);
  return [name, rejections.find(Boolean) ?? null];
}

const cases = JSON.parse(readFileSync(casesFile, "utf8"));
console.log(JSON.stringify(Object.fromEntries(await Promise.all(cases.map(judge)))));
