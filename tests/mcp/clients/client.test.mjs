// The official TypeScript client, over both transports and both generations of the protocol.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { TOKEN, listen, workspace } from "./server.mjs";

const SPIN = 'glob("begun")\nwhile True: pass';
const timeout = 180_000;

const overHttp = (url, token) =>
  new StreamableHTTPClientTransport(url, { requestInit: { headers: { Authorization: `Bearer ${token}` } } });

const transports = {
  stdio: (_, args) => new StdioClientTransport({ command: process.env.TRANSOM, args, env: process.env }),
  http: async (t, args) => overHttp(await listen(t, args), TOKEN),
};

for (const mode of ["legacy", { pin: "2026-07-28" }]) {
  const newClient = () => new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });

  for (const [name, transport] of Object.entries(transports)) {
    test(`${name}, ${mode.pin ?? mode}: lists, calls and cancels`, { timeout }, async (t) => {
      const [{ args, logged }, client] = [workspace(t), newClient()];
      t.after(() => client.close());
      await client.connect(await transport(t, args));
      const call = async (tool, fields, options) => {
        const { content, isError } = await client.callTool({ name: tool, arguments: fields }, options);
        assert.equal(content.length, 1);
        return [content[0].text, isError];
      };
      const runs = () => logged().filter((line) => line.request.op === "run");

      const { tools } = await client.listTools();
      assert.deepEqual(
        tools.map((tool) => [tool.name, tool.annotations.readOnlyHint]),
        ["glob", "grep", "ls", "read", "outline", "run"].map((tool) => [tool, true]),
      );
      assert.deepEqual(await call("glob", { pattern: "*.txt" }), ["a.txt\nb.txt\n", false]);
      assert.deepEqual(await call("read", { path: "a.txt" }), ["1\tTODO a.txt\n", false]);
      const [why, isError] = await call("read", { path: "hidden.txt" });
      assert.ok(isError && why.startsWith("not-found"), why);
      assert.deepEqual(await call("run", { code: 'len(grep("TODO"))' }, { timeout }), ["2\n", false]);

      const stop = new AbortController();
      const spinning = call("run", { code: SPIN }, { signal: stop.signal });
      while (!logged().some((line) => line.request.pattern === "begun")) await sleep(10);
      stop.abort();
      await assert.rejects(spinning);
      while (runs().length < 2) await sleep(10);
      assert.equal(runs()[1].outcome, "cancelled");
      assert.deepEqual(await call("grep", { pattern: "b\\.txt" }), ["b.txt\n", false]);
    });
  }

  test(`http, ${mode.pin ?? mode}: a wrong token is refused`, { timeout }, async (t) => {
    const url = await listen(t, workspace(t).args);
    await assert.rejects(newClient().connect(overHttp(url, `${TOKEN}x`)), /401|token is missing or wrong/);
  });
}
