// This module has what a model is told: the tools' schemas, and the declarations for its scripts.

import * as check from "./checks";
import { unwrap } from "./errors";
import { native } from "./native";
import type { ToolName } from "./options";
import type { Language } from "./run";

export interface ToolSchema {
  name: ToolName;
  description: string;
  /** A JSON Schema, with no references. */
  inputSchema: Record<string, unknown>;
}

export interface ToolOptions {
  /** The tools to keep. The default is all. */
  names?: Iterable<ToolName>;
  /** For a provider's strict mode: every field is required, and null stands for its default. */
  strict?: boolean;
  /** Whether `run` takes a `repl`, whose variables all callers of one view share. */
  repl?: boolean;
}

/** What to tell a model of one call. */
export interface ToolReply {
  text: string;
  /** The picture, if `read` named one. */
  image?: { mimeType: string; base64: string };
  isError: boolean;
}

/** The tools that `Workspace.callTool` carries out. */
export function toolSchemas(options?: ToolOptions): ToolSchema[] {
  const checks = { names: check.listOf(check.text), strict: check.flag, repl: check.flag };
  const { names, strict = false, repl = true } = check.options(options, checks);
  const definitions: (ToolSchema & { input_schema: ToolSchema["inputSchema"] })[] = JSON.parse(
    unwrap(native.toolSchemas(names, strict, repl)),
  );
  return definitions.map(({ name, description, input_schema }) => ({ name, description, inputSchema: input_schema }));
}

/** The declarations of the queries as a script has them. They are short enough for a prompt. */
export function stubs(language: Language): string {
  const text = native.stubs(check.text("language", language));
  if (text === null) throw new RangeError("the language must be python, javascript or typescript");
  return text;
}
