// The official conformance suite's server scenarios that apply. The rest need prompts, resources,
// logging, completion, resumable streams, or the tools of the suite's own example server.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { TOKEN, listen, workspace } from "./server.mjs";

const SCENARIOS = [
  "server-initialize",
  "ping",
  "tools-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

// The suite cannot send a token, so a proxy adds it, and changes nothing else.
async function withToken(t, url) {
  const proxy = createServer((asked, reply) => {
    const headers = { ...asked.headers, authorization: `Bearer ${TOKEN}` };
    const passed = request(url, { method: asked.method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    );
    asked.pipe(passed.on("error", () => reply.destroy()));
  });
  t.after(() => proxy.close().closeAllConnections());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

test("conformance", { timeout: 180_000 }, async (t) => {
  const url = await withToken(t, await listen(t, workspace(t).args));
  const suite = ["--import", beside("node20.mjs"), beside("node_modules/.bin/conformance"), "server"];
  for (const scenario of SCENARIOS) {
    await t.test(scenario, async () => {
      const { stdout } = await promisify(execFile)("node", [...suite, "--url", url, "--scenario", scenario]);
      assert.match(stdout, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
    });
  }
});
