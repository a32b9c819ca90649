// The part of the benchmark `node` that runs in Node. It prints rows of figures as JSON.

import { createRequire } from "node:module";
import { setTimeout } from "node:timers/promises";
import { Workspace } from "transom";

const [what, tree, given] = process.argv.slice(1);
const ws = new Workspace(tree, { allow: "*", timeoutMs: 300_000 });
while ((await ws.status()).index === "building") await setTimeout(50);

const sorted = (times) => times.sort((a, b) => a - b);

async function timed(work) {
  const started = performance.now();
  const result = await work();
  return [performance.now() - started, result];
}

/** As in Rust, but after a third of a second in which V8 compiles the package's code. */
async function medianMs(work) {
  let times;
  for (let round = 0; round < 2; round++) {
    times = [];
    for (const began = performance.now(); times.length < 3 || performance.now() - began < 300; ) times.push((await timed(work))[0]);
  }
  return sorted(times)[times.length >> 1];
}

/** The time of `work`, and how late a timer of one millisecond fires meanwhile. That includes starting the work. */
async function withWaits(work) {
  const waits = [];
  let last = performance.now();
  const timer = setInterval(() => waits.push(Math.max(0, -last + (last = performance.now()) - 1)), 1);
  const [ms] = await timed(work);
  await setTimeout(2);
  clearInterval(timer);
  return [ms, ...[0.5, 0.99, 1].map((share) => sorted(waits)[Math.ceil(share * waits.length) - 1])];
}

const PARTS = {
  async *queries(queries) {
    for (const [op, subject] of queries) {
      yield [op === "read" ? 1 : (await ws[op](subject)).length, await medianMs(() => ws[op](subject))];
    }
  },
  async *runs(scripts) {
    for (const [kind, code] of scripts) {
      const [view, language] = kind === "audited" ? [ws.narrow({ audit() {} }), "python"] : [ws, kind];
      const run = async () => {
        const { exitCode, stderr } = await view.run(code, { language, functions: { echo: (value) => value } });
        if (exitCode !== 0) throw new Error(stderr);
      };
      if (code) await run();
      yield withWaits(() => (code ? Promise.all(Array.from({ length: 100 }, run)) : setTimeout(500)));
    }
  },
  async *"just-bash"([peer, word]) {
    const { Bash, OverlayFs } = createRequire(`${peer}/`)("just-bash");
    // Its default limits would refuse a tree of this size.
    const fs = new OverlayFs({ root: tree, readOnly: true, maxFileReadSize: 2 ** 30 });
    const limits = ["maxInputBytes", "maxLiveBytes", "maxWorkUnits", "maxLoopIterations"].map((name) => [name, 2 ** 40]);
    const bash = new Bash({ fs, cwd: fs.getMountPoint(), executionLimits: Object.fromEntries(limits) });
    const own = [(await ws.grep(word)).length, await medianMs(() => ws.grep(word))];
    const [ms, { exitCode, stdout, stderr }] = await timed(() => bash.exec(`grep -rn ${word} .`));
    if (exitCode !== 0) throw new Error(`just-bash failed: ${stderr}`);
    yield [...own, stdout.split("\n").length - 1, ms];
  },
};

const rows = [];
for await (const row of PARTS[what](JSON.parse(given))) rows.push(row);
console.log(JSON.stringify(rows));
