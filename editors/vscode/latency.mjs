// Times a client's round trips on a large script: `node latency.mjs PATH_TO_CROWNY [LINE_COUNT]`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createMessageConnection } from "vscode-jsonrpc/node";

const [command, lineCount = 5000] = process.argv.slice(2);
const ROUND_COUNT = 21;

// Copies of the benchmark's applications, each with a suffix on the names that it declares.
const applications = ["json", "logs", "machine", "routes", "rules", "scheduler"];
let script = "";
for (let copy = 0; script.split("\n").length < lineCount; copy++) {
  const path = `../../bench/scripts/crowny/${applications[copy % applications.length]}.cy`;
  const text = readFileSync(new URL(path, import.meta.url), "utf8");
  const declared = text.match(/(?<=^(fn|struct|enum|type|const) )\w+|(?<=^let ).*?(?=: | =)/gm);
  const names = declared.join(" ").match(/\b(?!mut\b)\w+/g);
  script += text.replace(new RegExp(`\\b(${names.join("|")})\\b`, "g"), `$1_${copy}`);
}
script += "fn probe(items: [int]) -> int { items.len() }\nprobe([1]);\n";
const line = script.split("\n").length - 3;

const server = spawn(command, ["lsp"]);
const connection = createMessageConnection(server.stdout, server.stdin);
connection.listen();
await connection.sendRequest("initialize", {});
const textDocument = { uri: "untitled:large.cy", languageId: "crowny", version: 0, text: "" };
await connection.sendNotification("textDocument/didOpen", { textDocument });

function change(text) {
  const { promise, resolve } = Promise.withResolvers();
  const version = ++textDocument.version;
  connection.onNotification("textDocument/publishDiagnostics", (it) => it.version === version && resolve(it.diagnostics));
  connection.sendNotification("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
  return promise;
}

function request(method, character) {
  const parameters = { textDocument, position: { line, character }, newName: "x", options: { tabSize: 4, insertSpaces: true } };
  return connection.sendRequest(`textDocument/${method}`, parameters);
}

console.log(`${line + 2} lines, ${script.length} bytes`);
for (const [name, run] of Object.entries({
  "diagnostics, syntax error": async () => (await change(`${script}probe(`)).length === 1,
  diagnostics: async () => (await change(script)).length === 0,
  hover: () => request("hover", 33),
  definition: async () => (await request("definition", 33)).length === 1,
  "completion, members": async () => (await request("completion", 38)).length > 0,
  "completion, scope": async () => (await request("completion", 33)).length > 0,
  rename: () => request("rename", 4),
  formatting: async () => (await request("formatting", 0)).length === 1,
})) {
  const times = [];
  for (let round = 0; round < ROUND_COUNT; round++) {
    const start = performance.now();
    assert.ok(await run(), name);
    times.push(performance.now() - start);
  }
  times.sort((a, b) => a - b);
  console.log(`${name}: median ${times[ROUND_COUNT >> 1].toFixed(1)} ms, slowest ${times.at(-1).toFixed(1)} ms`);
}
server.kill();
