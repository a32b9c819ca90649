// transom for Node.js: the queries, the sandbox, and the tools for an agent framework.
//
// This is a thin layer over the native library in `src`, which does all work on threads of its own. `workspace`
// checks a caller's arguments, `handle` makes each call, and `callbacks` serves the calls that come back.
// It is compiled to CommonJS only, so that `import` and `require` share one copy of each class.

/// <reference lib="esnext.disposable" preserve="true" />

export { TransomError, type ErrorKind, type Kind } from "./errors";
export { Git, type Content, type Files, type Provider, type ProviderEntry, type Storage } from "./mounts";
export type * from "./options";
export { ALLOW, HIDE, deny, type AuditEvent, type Verdict, type ViewOptions } from "./policy";
export type { Definition, Directory, Entry, FileCount, Listing, Match, ReadPage, Rows, Skip } from "./queries";
export type { Language, RunOptions, RunResult, ScriptFunction } from "./run";
export { stubs, toolSchemas, type ToolOptions, type ToolReply, type ToolSchema } from "./tools";
export { Workspace, type NarrowOptions, type Status, type WorkspaceOptions } from "./workspace";
