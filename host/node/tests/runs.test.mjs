import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Workspace } from "transom";
import { latch, never, tree } from "./support.mjs";

const ws = new Workspace(tree());
const js = (code, options) => ws.run(code, { language: "javascript", ...options });

test("a run gives its output, its status and its value", async () => {
  const code = "import sys\nprint(sys.argv[1], input())\nsys.stderr.buffer.write(b'\\xff')\nsys.exit(3)";
  const { durationMs, ...result } = await ws.run(code, { args: "one", stdin: "two" });
  assert.deepEqual(result, { outcome: "exited", exitCode: 3, stdout: "one two\n", stderr: "\ufffd", outputTruncated: false });
  assert.ok(durationMs > 0);
  assert.deepEqual([...(await ws.run(code, { args: "", stdin: "\n" })).stderrBytes], [255]);
  assert.equal((await ws.run("grep('main')")).value[0].path, "src/app.py");
  assert.deepEqual(["value" in (await ws.run("None")), "value" in (await ws.run("{1}"))], [true, false]);
  assert.equal((await ws.run('(module (func (export "_start") unreachable))', { language: "wat" })).outcome, "trapped");
  await assert.rejects(ws.run(Buffer.from("\0asm junk")), { kind: "invalid-request" });
  await assert.rejects(ws.run("1", { language: "ruby" }), { field: "language" });
});

test("values cross unchanged, or not at all", async () => {
  const given = { text: '"; 12345678901234567890 \\', big: -(2n ** 70n), list: [1.5, null, 2 ** 53 - 1], snake_key: { ["__proto__"]: 1 } };
  assert.deepEqual((await ws.run("x", { inputs: { x: given } })).value, given);
  assert.deepEqual((await js("x", { inputs: { x: given } })).value, given);
  const vast = await js("10n ** 5000n");
  assert.deepEqual([vast.exitCode, "value" in vast, vast.outputTruncated], [0, false, true]);
  for (const x of [NaN, new Map(), () => 1, { inner: new Uint8Array() }]) {
    await assert.rejects(ws.run("x", { inputs: { x } }), /the input "x".* has no JSON form/);
  }
});

test("a script calls functions, in its caller's context", async () => {
  const storage = new AsyncLocalStorage();
  const functions = {
    add: (a, b, { times = 1 } = {}) => (a + b) * times,
    who: async () => (await setTimeout(1), storage.getStore()),
    files: (pattern) => ws.glob(pattern),
    nothing() {},
  };
  const code = "[add(1, 2), add(1, 2, times=2), who(), files('*.py'), nothing()]";
  const { value } = await storage.run("ada", () => ws.run(code, { functions }));
  assert.deepEqual(value, [3, 6, "ada", ["src/app.py"], null]);
  assert.equal((await js("add(2, 3)", { functions })).value, 5);
});

test("a function's exception is the script's own, with no stack of the host's", async () => {
  class Missing extends TypeError {}
  const functions = { find: () => Promise.reject(new Missing("no such id")) };
  const caught = await ws.run("try: find()\nexcept TypeError as e: print(type(e).__name__, e)", { functions });
  assert.equal(caught.stdout, "Missing no such id\n");
  const { exitCode, stderr } = await js("find()", { functions });
  assert.ok(exitCode === 1 && stderr.includes("no such id") && !stderr.includes("runs.test"), stderr);
});

test("the deadline ends a function that never settles, and aborts its signal", async () => {
  let signal;
  const functions = { wait() { signal = this.signal; return never(); } };
  assert.equal((await js("wait()", { functions, timeoutMs: 1000 })).outcome, "timed-out");
  assert.ok(signal.aborted);
});

test("output arrives while the script runs, and a listener's error is the run's", async () => {
  const [printed, open] = latch();
  const chunks = [];
  const onOutput = (stream, data) => (chunks.push(`${stream} ${data}`), open());
  const { stdout } = await js("console.log(1); wait(); console.error(2)", { onOutput, functions: { wait: () => printed } });
  assert.deepEqual([chunks, stdout], [["stdout 1\n", "stderr 2\n"], "1\n"]);
  await assert.rejects(js("for (;;) console.log(1)", { onOutput: () => assert.fail("pipe closed") }), /pipe closed/);
});

test("a signal stops the script itself", async () => {
  for (const onOutput of [() => {}, never]) {
    const [logged, log] = latch();
    const controller = new AbortController();
    const view = ws.narrow({ audit: ({ outcome }) => log(outcome) });
    const options = { signal: controller.signal, onOutput: () => (setImmediate(() => controller.abort()), onOutput()) };
    await assert.rejects(view.run("print(1)\nwhile True: pass", options), { name: "AbortError" });
    assert.equal(await logged, "cancelled");
  }
});

test("repls belong to one view, until they are ended", async () => {
  const [mine, theirs] = [ws.narrow(), ws.narrow()];
  await mine.run("x = 7", { repl: "a" });
  assert.equal((await mine.run("x", { repl: "a" })).value, 7);
  assert.match((await theirs.run("x", { repl: "a" })).stderr, /NameError/);
  assert.deepEqual([await mine.endRepl("a"), await mine.endRepl("a")], [true, false]);
  assert.match((await mine.run("x", { repl: "a" })).stderr, /NameError/);
});

test("three hundred runs at once each get their own answer", async () => {
  const numbers = Array.from({ length: 300 }, (_, n) => n);
  const functions = { twice: async (n) => (await ws.glob("*.py")).length * 2 * n };
  const patient = new Workspace(tree(), { timeoutMs: 300_000 });
  const results = await Promise.all(numbers.map((n) => patient.run("twice(n)", { language: "javascript", inputs: { n }, functions })));
  assert.deepEqual(results.map(({ value }) => value), numbers.map((n) => 2 * n));
});
