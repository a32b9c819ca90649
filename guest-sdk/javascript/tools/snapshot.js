// This module makes a component of a core module, in the state that its `wizer.initialize` leaves it in.
// It knows nothing of JavaScript, and serves any guest that was built for wasm32-wasip1.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import wizer from "@bytecodealliance/wizer";

/**
 * Rust's own linker for components has a core module written by another program, which here is Wizer, and
 * wraps that with the adapter for WASI 0.1.
 *
 * @param {string} module The core module's path.
 * @param {string} input What the initialization finds on its standard input.
 * @param {string} output The component's path.
 */
export function snapshot(module, input, output) {
  const libraries = execFileSync(process.env.RUSTC ?? "rustc", ["--print", "target-libdir"], { encoding: "utf8" }).trim();
  const linker = join(libraries, "../bin/wasm-component-ld");
  const flags = ["--wasm-ld-path", wizer, "--append-lld-flag=--allow-wasi", "--wasi-adapter", "reactor"];
  execFileSync(linker, [...flags, module, "--output", output], { input, stdio: "pipe" });
}
