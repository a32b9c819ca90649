import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { stubs, toolSchemas, TransomError, Workspace } from "transom";
import { program, tree } from "./support.mjs";

const root = tree();
const ws = new Workspace(root, { hide: "secrets/" });

test("rows are plain values in camel case", async () => {
  assert.deepEqual(await ws.glob("*.py"), ["src/app.py"]);
  assert.deepEqual(await ws.grep(/todo/i, "src"), [
    { path: "src/app.py", line: 2, column: 13, endLine: 2, endColumn: 17, text: "    pass  # TODO", textColumn: 1,
      before: [], after: [], clipped: false, lossy: false },
  ]);
  const counts = await ws.grep("TODO", { outputMode: "count", path: ["README.md", "src"] });
  assert.deepEqual(counts, [{ path: "README.md", count: 1 }, { path: "src/app.py", count: 1 }]);
  const [{ name, kind, size, modifiedMs }] = await ws.ls("src");
  assert.deepEqual([name, kind, size, typeof modifiedMs], ["app.py", "file", 29, "number"]);
  assert.deepEqual((await ws.ls(["src", { path: ".", depth: 2 }])).map((rows) => [rows.path, rows.length]), [["src", 2], [".", 5]]);
  assert.deepEqual([await ws.ls([]), await ws.grep("TODO", { path: [] }), await ws.outline([])], [[], [], []]);
  assert.deepEqual((await ws.outline("src")).map(({ name, endLine }) => [name, endLine]), [["main", 2]]);
  assert.deepEqual((await ws.outline({ kind: "heading" })).map(({ name }) => name), ["Demo"]);
  assert.deepEqual((await ws.grep("KEY")).skipped, [{ reason: "denied", count: 1, paths: [".env"] }]);
});

test("reading gives text, a page or bytes", async () => {
  assert.equal(await ws.read(join(root, "README.md")), "# Demo\nTODO: write\n");
  assert.equal(await ws.read("README.md", { line: -1 }), "TODO: write\n");
  assert.equal(await ws.read("README.md", { limit: 1 }), "# Demo\n");
  const { text, truncated, nextLine } = await ws.readPage("README.md", { limit: 1 });
  assert.deepEqual([text, truncated, nextLine], ["# Demo\n", true, 2]);
  assert.deepEqual([...(await ws.readBytes("README.md", { offset: 2, limit: 2 }))], [68, 101]);
  await assert.rejects(ws.readBytes(".env"), { kind: "access-denied" });
});

test("a large answer has every row, in order", async () => {
  const lines = 40_000;
  const text = Array.from({ length: lines }, (_, index) => `${index} ${"x".repeat(500)}\n`).join("");
  const big = new Workspace({ mounts: { m: { "big.txt": text } }, index: false });
  const rows = await big.grep("^\\d");
  assert.ok(rows.length === lines && rows.every(({ line }, index) => line === index + 1) && !rows.truncated);
  const most = await big.grep("^\\d", { limit: lines - 1 });
  assert.deepEqual([most.length, most.truncated], [lines - 1, true]);
  assert.equal((await big.grep("^\\d", { cursor: most.nextCursor }))[0].line, lines);
  assert.ok((await big.read("m/big.txt")) === text);
  assert.equal((await big.read("m/big.txt", { line: 2, limit: lines - 2 })).split("\n").length, lines - 1);
  assert.equal((await big.readPage("m/big.txt")).nextLine, 2001);
});

test("an error has its kind and its facts", async () => {
  await assert.rejects(ws.read("secrets/plan.txt"), { name: "TransomError", kind: "not-found", nearest: "." });
  await assert.rejects(ws.read("src"), { kind: "not-a-file", entryKind: "dir", path: "src" });
  await assert.rejects(ws.grep("a("), { kind: "invalid-pattern", position: 2 });
  await assert.rejects(ws.read("../x"), (error) => error instanceof TransomError && error.kind === "outside-root");
  await assert.rejects(ws.grep("a", { ignoreCase: "yes" }), { kind: "invalid-request", field: "ignoreCase" });
  await assert.rejects(ws.grep("a", { ignore_case: true }), { kind: "invalid-request", message: /no such option.*ignoreCase/ });
  await assert.rejects(ws.glob("*", { limit: NaN }), { name: "TypeError", message: /"limit": NaN/ });
  await assert.rejects(ws.glob(), { name: "TypeError", message: /pattern must be a string/ });
  await assert.rejects(ws.read("\ud800"), /lone surrogate/);
});

test("a slip in the options never opens more than was meant", async () => {
  assert.throws(() => new Workspace(undefined), /root must be a string/);
  assert.throws(() => new Workspace(null, { hide: "a" }), /root must be a string/);
  assert.throws(() => new Workspace(""), /root must not be empty/);
  assert.throws(() => new Workspace(root, { hidden: "secrets" }), /no option "hidden"/);
  assert.throws(() => new Workspace(root, { hide: null }), /hide must be a string/);
  assert.throws(() => new Workspace(root, { timeoutMs: 0 }), RangeError);
  assert.throws(() => new Workspace({ hide: "a" }, { hide: "b" }), /root must be a string/);
  assert.throws(() => ws.narrow({ root: undefined }), /root must be a string/);
  assert.deepEqual(await new Workspace({ mounts: {} }).glob("*"), []);
  assert.deepEqual(await new Workspace(pathToFileURL(root), { hide: new Set(["src", "secrets"]) }).glob("*.*"), [".env", "README.md"]);
});

test("a failure to open reaches each call, and is never unhandled", async () => {
  const missing = new Workspace(join(root, "none"));
  missing.narrow();
  await assert.rejects(Workspace.open(join(root, "none")), /cannot be opened/);
  await assert.rejects(missing.glob("*"), /cannot be opened/);
  await assert.rejects(missing.narrow().run("1"), /cannot be opened/);
  await assert.rejects(ws.narrow({ deny: "{" }).ready(), /never closed/);
  await missing.close();
});

test("a relative root is fixed when the workspace is made", () => {
  const { stdout } = program(`import { Workspace } from "transom";
    const [own, src] = [new Workspace(), new Workspace("src")];
    process.chdir("/");
    console.log(await own.glob("*.py"), await src.glob("*.py"));`);
  assert.equal(stdout, "[ 'src/app.py' ] [ 'app.py' ]\n");
});

test("a model's calls are answered in text, mistakes included", async () => {
  assert.deepEqual(toolSchemas({ names: ["read", "grep"] }).map(({ name }) => name), ["grep", "read"]);
  assert.throws(() => toolSchemas({ names: ["write"] }), /no tool `write`/);
  for (const { inputSchema } of toolSchemas({ strict: true })) {
    assert.deepEqual(inputSchema.required, Object.keys(inputSchema.properties));
  }
  assert.deepEqual(await ws.callTool("glob", '{"pattern": "*.py"}'), { text: "src/app.py\n", isError: false });
  for (const [name, input, says] of [["read", { path: "none" }, /not found/], ["rm", {}, /no tool/], ["ls", "{", /not a JSON/]]) {
    const { text, isError } = await ws.callTool(name, input);
    assert.ok(isError && says.test(text), text);
  }
  assert.match(stubs("typescript"), /export function grep/);
  assert.match((await ws.status()).index, /building|ready/);
});
