// This module gives a workspace's tools to the `ai` package.
//
// It imports nothing from that package. A tool there is a plain object, and its input is described by the
// Standard Schema and Standard JSON Schema interfaces.

import type { ToolName } from "./options";
import { toolSchemas, type ToolOptions, type ToolReply, type ToolSchema } from "./tools";
import type { Workspace } from "./workspace";

type Input = Record<string, unknown>;

export interface InputSchema {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { input: Input; output: Input };
    validate(value: unknown): { value: Input };
    readonly jsonSchema: { input(): Record<string, unknown>; output(): Record<string, unknown> };
  };
}

export type ModelOutput =
  | { type: "text" | "error-text"; value: string }
  | { type: "content"; value: ({ type: "text"; text: string } | { type: "image-data"; data: string; mediaType: string })[] };

export interface Tool {
  description: string;
  inputSchema: InputSchema;
  strict: boolean;
  execute(input: Input, call: { abortSignal?: AbortSignal }): Promise<ToolReply>;
  toModelOutput(call: { output: ToolReply }): ModelOutput;
}

/** It passes any input, since the tool's own reply to a mistake says what to try next. */
function standardSchema(schema: ToolSchema["inputSchema"]): InputSchema {
  const copy = () => structuredClone(schema);
  const validate = (value: unknown) => ({ value: value as Input });
  return { "~standard": { version: 1, vendor: "transom", validate, jsonSchema: { input: copy, output: copy } } };
}

function toModelOutput({ output: { text, image, isError } }: { output: ToolReply }): ModelOutput {
  if (!image) return { type: isError ? "error-text" : "text", value: text };
  return { type: "content", value: [{ type: "text", text }, { type: "image-data", data: image.base64, mediaType: image.mimeType }] };
}

/** The `tools` for `generateText`, `streamText` or an agent. One agent often serves many people, so `repl` is off by default. */
export function tools<Name extends ToolName = ToolName>(
  workspace: Workspace,
  options?: Omit<ToolOptions, "names"> & { names?: Iterable<Name> },
): Record<Name, Tool> {
  const repl = options?.repl ?? false;
  const entries = toolSchemas({ ...options, repl }).map(({ name, description, inputSchema }): [string, Tool] => [
    name,
    {
      description,
      inputSchema: standardSchema(inputSchema),
      strict: options?.strict ?? false,
      execute: (input, { abortSignal }) => workspace.callTool(name, input, { signal: abortSignal, repl }),
      toModelOutput,
    },
  ]);
  return Object.fromEntries(entries) as Record<Name, Tool>;
}
