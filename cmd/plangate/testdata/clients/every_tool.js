// Calls every tool with the official TypeScript client, which checks each result against the tool's output schema.
// usage: node every_tool.js PLANGATE ROOT, or node every_tool.js URL TOKEN
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [target, detail] = process.argv.slice(2);
const client = new Client({ name: "typescript", version: "1" });
const problems = [];
client.onerror = (error) => problems.push(error.message);
await client.connect(
  target.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${detail}` } } })
    : new StdioClientTransport({ command: target, args: ["-C", detail, "mcp"] }),
);

const uncalled = new Set((await client.listTools()).tools.map((tool) => tool.name));
async function call(name, args = {}, options = {}) {
  const result = await client.callTool({ name, arguments: args }, undefined, { timeout: 120_000, ...options });
  assert.ok(!result.isError, result.content[0].text);
  assert.deepEqual(result.structuredContent, JSON.parse(result.content[0].text));
  uncalled.delete(name);
  return result.structuredContent;
}

await call("source");
const { text } = await call("source", { path: "main.cue" });
for (const args of [{}, { type: "guide" }, { type: "builtin_file" }, { search: "no such thing" }]) {
  await call("schema", args);
}
assert.equal((await call("validate", { files: { "main.cue": text + "}" } })).valid, false);
await call("reserve", { addrs: ["config", "spare"] });
await call("locks");
await call("why", { addrs: ["config", "spare"] });
const { plan_id } = await call("plan", { files: { "main.cue": text.replace("8080", "8443") } });
await call("show-plan", { plan_id, addr: "config" });

const giveUp = new AbortController();
const waiting = call("show-plan", { plan_id, wait: "1h" }, { signal: giveUp.signal });
await call("list-plans");
giveUp.abort();
await assert.rejects(waiting);

const { txn } = await call("apply-saved-plan", { plan_id });
assert.equal((await call("plan")).status, "empty");
await call("withdraw", { plan_id: (await call("plan", { destroy: true })).plan_id });
for (const [tool, args] of [["plan", {}], ["why", { addrs: ["config"] }], ["drift", {}]]) {
  await call(tool, { ...args, wait: "0" });
  assert.notEqual((await call(tool, { ...args, wait: "100s" })).status, "running");
}
for (const [tool, args] of [["show-plan", { plan_id }], ["state", {}], ["schema", { type: "builtin_file" }]]) {
  await call(tool, { ...args, brief: true });
}
await call("drift");
await call("drift", { due: true });
await call("state");
await call("log");
await call("log", { txn });
await call("release");

const refused = await client.callTool({ name: "show-plan", arguments: { plan_id: "plan-00000000" } });
assert.equal(JSON.parse(refused.content[0].text).name, "not_found");
assert.deepEqual([...uncalled], []);
assert.deepEqual(problems, []);
await client.close();
console.log("every tool was called");
