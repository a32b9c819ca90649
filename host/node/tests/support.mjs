// What the tests share. They import the package by its own name, as its users do.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "transom-")));
process.on("exit", () => rmSync(scratch, { recursive: true }));
// A program in any of the trees finds these as if they were installed.
mkdirSync(join(scratch, "node_modules"));
symlinkSync(PACKAGE, join(scratch, "node_modules/transom"));
symlinkSync(join(PACKAGE, "node_modules/ai"), join(scratch, "node_modules/ai"));

export const FILES = {
  "README.md": "# Demo\nTODO: write\n",
  "src/app.py": "def main():\n    pass  # TODO\n",
  "src/data.csv": "a,b\n",
  "secrets/plan.txt": "TODO: the plan\n",
  ".env": "KEY=1\n",
};

export function tree(files = FILES) {
  const root = mkdtempSync(join(scratch, "tree-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

/** Runs a module in a process of its own, in a tree of FILES. One that does not end by itself fails. */
export function program(source, { flags = [], env = {} } = {}) {
  const file = join(tree({ "main.mjs": source }), "main.mjs");
  const options = { cwd: tree(), env: { ...process.env, ...env }, encoding: "utf8", timeout: 120_000 };
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, [...flags, file], options);
  if (status !== 0) throw new Error(`it ended with ${status ?? signal}:\n${stdout}${stderr}`);
  return { stdout, stderr };
}

/** A promise, and the function that resolves it. */
export function latch() {
  let open;
  return [new Promise((resolve) => (open = resolve)), open];
}

export const never = () => new Promise(() => {});
