#!/usr/bin/env node
// This is the `transom` command, which runs in this process and never returns to the event loop.
//
// It must not touch `process.stdin` or `process.stdout`, since Node would make their pipes non-blocking.

import { COMPILER, native } from "./native";

// Node's own handlers would end the process before a server has drained, or open a debugger's port.
// Adding a listener and removing it gives a signal its default action back.
for (const signal of ["SIGINT", "SIGTERM", "SIGUSR1"]) {
  const listener = () => {};
  process.on(signal, listener).off(signal, listener);
}

process.exit(native.command(["transom", ...process.argv.slice(2)], COMPILER));
