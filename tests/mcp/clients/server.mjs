// A workspace and a server for one test.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const TOKEN = "a-token-for-the-tests";

export function workspace(test) {
  const dir = mkdtempSync(join(tmpdir(), "transom-test-"));
  test.after(() => rmSync(dir, { recursive: true }));
  const [root, audit] = [join(dir, "root"), join(dir, "audit.jsonl")];
  mkdirSync(root);
  for (const name of ["a.txt", "b.txt", "hidden.txt"]) writeFileSync(join(root, name), `TODO ${name}\n`);
  return {
    args: ["mcp", "--root", root, "--hide", "hidden.txt", "--audit", audit],
    logged: () => readFileSync(audit, "utf8").split("\n").slice(0, -1).map(JSON.parse),
  };
}

export async function listen(test, args) {
  const env = { ...process.env, TRANSOM_TOKEN: TOKEN };
  const server = spawn(process.env.TRANSOM, [...args, "--http", "0"], { env });
  test.after(() => server.kill("SIGKILL") && once(server, "exit"));
  for await (const line of createInterface(server.stderr)) {
    if (line.includes("listening on ")) return new URL(line.split("listening on ")[1]);
  }
  throw new Error("the server did not start");
}
