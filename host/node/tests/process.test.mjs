// The package as a part of Node's process: its modules, threads, signals and memory, and the command.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import * as imported from "transom";
import { PACKAGE, program, tree } from "./support.mjs";

const manifest = JSON.parse(readFileSync(join(PACKAGE, "package.json")));
const COMMAND = join(PACKAGE, manifest.bin.transom);
const EMPTY_GUEST = '(module (func (export "_start")))';

test("import and require give the same things", () => {
  for (const [name, value] of Object.entries(createRequire(import.meta.url)("transom"))) assert.equal(imported[name], value, name);
});

test("the manifest at the top of the checkout describes this package, at the library's version", () => {
  const top = JSON.parse(readFileSync(join(PACKAGE, "../../package.json"), "utf8").replaceAll("host/node/", ""));
  for (const field of ["name", "version", "license", "engines", "main", "types", "exports", "bin", "files"]) {
    assert.deepEqual(top[field], manifest[field], field);
  }
  assert.equal(spawnSync(COMMAND, ["--version"]).stdout.toString(), `transom ${manifest.version}\n`);
});

test("an idle workspace lets Node exit, and a call under way does not", () => {
  const { stdout } = program(`import { ALLOW, Workspace } from "transom";
    globalThis.ws = new Workspace(".", { fsAccess: async () => ALLOW, audit() {}, mounts: { kb: { list: () => [], read() {} } } });
    ws.run("import time; time.sleep(0.2); glob('*.py')", { repl: "a" }).then(({ value }) => console.log(value));`);
  assert.equal(stdout, "[ 'src/app.py' ]\n");
});

test("a workspace is collected though its hook refers to it, but not while a view of it is in use", () => {
  const source = `import { setTimeout } from "node:timers/promises";
    import { ALLOW, Workspace } from "transom";
    async function open() {
      const ws = new Workspace(".", { fsAccess: () => ws && ALLOW });
      await ws.ready();
      return [new WeakRef(ws), ws.narrow()];
    }
    const collect = async () => { for (let round = 0; round < 3; round++) gc(await setTimeout(10)) };
    const opened = await open();
    await collect();
    console.log(await opened.pop().glob("*.py"));
    await collect();
    console.log(opened[0].deref());`;
  assert.equal(program(source, { flags: ["--expose-gc"] }).stdout, "[ 'src/app.py' ]\nundefined\n");
});

test("worker threads have workspaces of their own, and may be terminated at any point", () => {
  const { stdout } = program(`import { once } from "node:events";
    import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
    if (isMainThread) {
      for (const stage of ["done", "hook", "function", "output", "loop"]) {
        const worker = new Worker(new URL(import.meta.url), { workerData: stage });
        const exited = once(worker, "exit");
        console.log(...(await once(worker, "message")));
        await (stage === "done" ? exited : worker.terminate());
      }
      const { Workspace } = await import("transom");
      console.log((await new Workspace(".").run("1 + 1")).value);
    } else {
      const { ALLOW, Workspace } = await import("transom");
      const hang = () => new Promise(() => parentPort.postMessage(workerData));
      const ws = new Workspace(".", { fsAccess: workerData === "hook" ? hang : () => ALLOW });
      const code = { function: "hang()", output: "print(1)", loop: "print(1)\\nwhile True: pass" }[workerData] ?? "x = glob('*')";
      const { exitCode } = await ws.run(code, { functions: { hang }, onOutput: workerData === "loop" ? () => void hang() : hang });
      parentPort.postMessage(exitCode);
    }`);
  assert.match(stdout, /^0\nhook\nfunction\noutput\nloop\n2\n$/);
});

test("Node's own WebAssembly and a guest each catch their own faults", () => {
  const { stdout } = program(`import { Workspace } from "transom";
    const guest = '(module (memory (export "memory") 1) (func (export "_start") (drop (i32.load (i32.const 70000)))))';
    console.log((await new Workspace(".").run(guest, { language: "wat" })).outcome);
    // The same module in binary, with its function exported as f.
    const own = Buffer.from("0061736d01000000010401600000030201000503010001070501016600000a0c010a0041f0a2042802001a0b", "hex");
    try { new WebAssembly.Instance(new WebAssembly.Module(own)).exports.f() } catch (error) { console.log(error.message) }`);
  assert.equal(stdout, "trapped\nmemory access out of bounds\n");
});

test("the compiler does not inherit the embedder's NODE_OPTIONS", () => {
  const preload = join(tree({ "noisy.cjs": "console.log('preloaded')" }), "noisy.cjs");
  const source = `import { Workspace } from "transom";
    console.log((await new Workspace(".").run('${EMPTY_GUEST}', { language: "wat" })).outcome);`;
  const env = { NODE_OPTIONS: `--require ${preload}`, TRANSOM_CACHE_DIR: tree({}) };
  assert.equal(program(source, { env }).stdout, "preloaded\nexited\n");
});

test("the command has its streams, its status and a compiler", () => {
  const run = (args, options) => spawnSync(COMMAND, args, { cwd: tree(), encoding: "utf8", ...options });
  const { status, stdout } = run(["run", "-c", "import sys; print(input() * 500_000); sys.exit(7)"], { input: "ab\n" });
  assert.deepEqual([status, stdout.length], [7, 1_000_001]);
  assert.equal(run(["grep", "absent"]).status, 1);
  const env = { ...process.env, TRANSOM_CACHE_DIR: tree({}) };
  assert.equal(run(["run", "--lang", "wat", "-c", EMPTY_GUEST], { env }).status, 0);
});

test("the MCP server answers, and ends in order at a signal or the end of its input", async () => {
  for (const stop of ["SIGTERM", "SIGINT", "end"]) {
    const server = spawn(COMMAND, ["mcp"], { cwd: tree(), stdio: ["pipe", "pipe", "ignore"] });
    const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
    const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "t", version: "1" } } });
    await lines.next();
    send({ method: "notifications/initialized" });
    send({ id: 2, method: "tools/call", params: { name: "glob", arguments: { pattern: "*.py" } } });
    assert.equal(JSON.parse((await lines.next()).value).result.content[0].text, "src/app.py\n");
    if (stop === "end") server.stdin.end();
    else server.kill(stop);
    assert.deepEqual(await once(server, "exit"), [0, null], stop);
  }
});

test("Ctrl-C ends the command in the middle of a run", async () => {
  const command = spawn(COMMAND, ["run", "-c", "print(1)\nwhile True: pass"], { cwd: tree() });
  await once(command.stdout, "data");
  command.kill("SIGINT");
  assert.deepEqual(await once(command, "exit"), [null, "SIGINT"]);
});

test("the guide's examples print what it says", () => {
  const guide = readFileSync(join(PACKAGE, "../../docs/node.md"), "utf8");
  const source = Array.from(guide.matchAll(/```js\n(.*?)```/gs), ([, code]) => code).join("\n");
  const expected = Array.from(source.matchAll(/^.*console\.log.*; \/\/ (.*)$/gm), ([, line]) => `${line}\n`);
  assert.ok(expected.length > 5);
  assert.equal(program(source).stdout, expected.join(""));
});
