// What an editor extension does with plangate, through the JSON-RPC library that VS Code uses.
// It changes no file and no infrastructure.
//
//   npm ci
//   plangate -C ../quickstart init
//   node editor.js ../quickstart [PATH-TO-PLANGATE]
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as rpc from "vscode-jsonrpc/node";

const [root, program = "plangate"] = process.argv.slice(2);
if (!root) {
  console.error("usage: node editor.js ROOT [PATH-TO-PLANGATE]");
  process.exit(1);
}

const server = spawn(program, ["-C", root, "serve", "--stdio"], { stdio: ["pipe", "pipe", "inherit"] });
const connection = rpc.createMessageConnection(
  new rpc.StreamMessageReader(server.stdout),
  new rpc.StreamMessageWriter(server.stdin),
);
connection.listen();

// An unsaved buffer is checked by passing its text. Each diagnostic has a position to underline.
const { text } = await connection.sendRequest("source", { path: "main.cue" });
const typo = text.replace("path:", "paht:");
const checked = await connection.sendRequest("validate", { files: { "main.cue": typo } });
console.log(`valid: ${checked.valid}`);
for (const d of checked.diagnostics) {
  console.log(`${d.file}:${d.line}:${d.column}: ${d.message}`);
}

// A subscription keeps a list of plans current, whoever makes or approves them.
const announced = new Promise((resolve) => connection.onNotification("plan-status", resolve));
await connection.sendRequest("subscribe-plans", {});

// A buffer can be planned before it is saved. A progress token asks for progress.
connection.onProgress(new rpc.ProgressType(), "planning", (e) => console.log(`progress: ${e.addr} ${e.kind} ${e.phase}`));
const plan = await connection.sendRequest("plan", {
  files: { "main.cue": text.replace("8080", "8443") },
  _meta: { progressToken: "planning" },
});
for (const change of plan.changes) {
  console.log(`${change.addr}: ${change.action}`);
}

if (plan.plan_id) {
  const { plan_id, status } = await announced;
  console.log(`${plan_id} is ${status}`);

  // The user closes the panel that was waiting for an approval.
  const panel = new rpc.CancellationTokenSource();
  const waiting = connection.sendRequest("show-plan", { plan_id: plan.plan_id, wait: "1h" }, panel.token);
  panel.cancel();
  await waiting.catch((error) => console.log(`cancelled: ${error.code} ${error.data.name}`));
}

connection.end();
await once(server, "exit");
connection.dispose();
