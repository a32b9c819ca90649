import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { ALLOW, deny, Git, HIDE, Workspace } from "transom";
import { latch, never, program, tree } from "./support.mjs";

const ws = new Workspace(tree());

test("a hook hides and denies, at once or by a promise", async () => {
  const judge = (path) => (path.endsWith(".csv") ? deny("data") : path.startsWith("src") ? ALLOW : HIDE);
  for (const fsAccess of [judge, (path) => setTimeout(1, judge(path))]) {
    const view = ws.narrow({ fsAccess });
    assert.deepEqual((await view.grep("TODO")).map(({ path }) => path), ["src/app.py"]);
    await assert.rejects(view.read("src/data.csv"), { kind: "access-denied", reason: "data" });
    assert.deepEqual((await view.run("import os; os.listdir('/')")).value, ["src"]);
  }
});

test("a hook that gives no verdict fails the query, and the operator hears why", () => {
  const { stdout, stderr } = program(`import { Workspace } from "transom";
    const hooks = [() => {}, () => true, () => { throw new RangeError("no ACL") }, async () => { throw Object.create(null) }, () => new Promise(() => {})];
    for (const fsAccess of hooks) {
      await new Workspace(".", { fsAccess, timeoutMs: 500 }).read("README.md").catch((error) => console.log(error.message));
    }`);
  assert.equal(stdout.match(/hook failed|timed out/g).length, 5, stdout);
  assert.match(stderr, /not undefined[^]*not a boolean[^]*RangeError: no ACL[^]*no text[^]*did not settle in 500 ms/);
});

test("a refresh holds for the next call, awaited or not", async () => {
  let verdict = ALLOW;
  const view = ws.narrow({ fsAccess: () => verdict });
  const inner = view.narrow({ root: "src" });
  assert.equal((await inner.glob("*")).length, 2);
  verdict = HIDE;
  assert.equal((await inner.glob("*")).length, 2);
  view.refresh();
  await assert.rejects(view.read("src/app.py"), { kind: "not-found" });
});

test("a policy component narrows a view", { skip: !process.env.TRANSOM_TEST_POLICY }, async () => {
  const dated = new Workspace(tree({ "2999-01-01-launch.md": "", "a.md": "" }));
  assert.deepEqual(await dated.narrow({ policy: process.env.TRANSOM_TEST_POLICY }).glob("*"), ["a.md"]);
  assert.equal((await dated.glob("*")).length, 2);
});

test("a tenant has its root, its limits and its audit", async () => {
  const events = [];
  const tenant = ws.narrow({ root: "src", label: "acme", timeoutMs: 1000, audit: (event) => events.push(event) });
  await assert.rejects(tenant.read("../README.md"), { kind: "outside-root" });
  assert.match((await tenant.callTool("run", { code: "glob('*')\nwhile True: pass" })).text, /timed.out/);
  const seen = events.map(({ label, by, request, outcome }) => [label, by, request.op, outcome]);
  assert.deepEqual(seen.slice(-2), [["acme", "guest", "glob", "ok"], ["acme", "client", "run", "timed-out"]]);
  assert.ok(events.at(-1).run && events.at(-1).run === events.at(-2).run);
  await tenant.callTool("grep", "{");
  assert.equal(events.at(-1).outcome, "invalid-request");
  await assert.rejects(ws.narrow({ audit: () => Promise.reject(new Error("full")) }).glob("*"), /could not be logged/);
});

test("files in memory change all at once, and in order", async () => {
  const bytes = Buffer.from("one");
  const memory = new Workspace({ mounts: { docs: new Map([["a.md", bytes]]) } });
  bytes.fill(120);
  assert.equal(await memory.read("docs/a.md"), "one");
  for (let count = 0; count < 50; count++) memory.update("docs", { "a.md": null, "b.md": `${count}` });
  assert.deepEqual([await memory.glob("*"), await memory.read("docs/b.md")], [["docs/b.md"], "49"]);
  await assert.rejects(memory.update("docs", { "c.md": "", "../d": "" }), /\.\.\/d/);
  await assert.rejects(memory.update("docs", { "b.md": undefined }), /must be a string or a Uint8Array/);
  await assert.rejects(memory.changed("docs"), /not the mount of a provider/);
  assert.deepEqual(await memory.glob("*"), ["docs/b.md"]);
});

test("a directory and a commit are mounted", async () => {
  const repo = tree({ "a.txt": "old\n" });
  const git = (...args) => execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd: repo, stdio: "ignore" });
  [["init"], ["add", "."], ["commit", "-m", "a"]].forEach((args) => git(...args));
  writeFileSync(join(repo, "a.txt"), "new\n");
  const both = new Workspace({ mounts: { now: repo, then: new Git(repo, "HEAD") } });
  assert.deepEqual((await both.grep("old|new", { glob: "a.txt" })).map(({ text }) => text), ["new", "old"]);
});

test("a provider is asked concurrently, and again once it has changed", async () => {
  const files = { a: "one", b: "two", c: "three" };
  const [allAsked, open] = latch();
  let reading = 0;
  const provider = {
    list: async (path) => (path === "" ? ["d/"] : Object.keys(files).map((name) => ({ name, modifiedMs: 1500 }))),
    async read(path) {
      if (++reading === 3) open();
      await allAsked;
      return files[path.slice(2)];
    },
  };
  const served = new Workspace({ mounts: { kb: provider } });
  assert.deepEqual((await served.grep("o")).map(({ path }) => path), ["kb/d/a", "kb/d/b"]);
  assert.equal((await served.ls("kb/d"))[0].modifiedMs, 1500);
  files.a = "uno";
  served.changed("kb", "d/a");
  assert.equal(await served.read("kb/d/a"), "uno");
});

test("a provider's failure makes its entry unreadable", () => {
  const { stdout, stderr } = program(`import { Workspace } from "transom";
    const kb = { list: (path) => (path === "" ? ["a", "d/"] : undefined), read() { throw new Error("no row") } };
    console.log(JSON.stringify((await new Workspace({ mounts: { kb } }).grep("x")).skipped));`);
  assert.deepEqual(JSON.parse(stdout), [{ reason: "unreadable", count: 2, paths: ["kb/a", "kb/d"] }]);
  for (const cause of [/no row/, /what list returns must be an array/, /skipped 2 as unreadable/]) assert.match(stderr, cause);
});

test("a signal or closing ends a call that waits for a provider or a hook", async () => {
  for (const kind of ["provider", "hook"]) {
    const [asked, open] = latch();
    const hang = () => (open(), never());
    const stuck = new Workspace(tree(), kind === "hook" ? { fsAccess: hang } : { mounts: { kb: { list: hang, read: hang } } });
    const [controller, reason] = [new AbortController(), new Error("enough")];
    const [aborted, closed] = [stuck.glob("*", { signal: controller.signal }), stuck.narrow().glob("*")];
    const closedFails = assert.rejects(closed, /cancelled|closed|hook failed/);
    await asked;
    controller.abort(reason);
    await assert.rejects(aborted, (error) => error === reason);
    await stuck.close();
    await closedFails;
  }
  await assert.rejects(ws.glob("*", { signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("closing a view ends it and those under it, and no other", async () => {
  const view = ws.narrow();
  const inner = view.narrow();
  await view[Symbol.asyncDispose]();
  assert.deepEqual([ws.closed, view.closed, inner.closed], [false, true, true]);
  await assert.rejects(inner.glob("*"), { kind: "closed" });
  assert.throws(() => view.narrow(), { kind: "closed" });
  assert.equal((await ws.glob("*.py")).length, 1);
});
