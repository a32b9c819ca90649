// This module has the package's one class of substance. It checks arguments, and leaves the work to the library.

import { bridge, Callbacks } from "./callbacks";
import * as check from "./checks";
import { unwrap } from "./errors";
import { Handle } from "./handle";
import { stringify } from "./json";
import { checkedFiles, checkedMount, type Content, type Files, type Storage } from "./mounts";
import { COMPILER, native } from "./native";
import type { Abortable, GlobOptions, GrepOptions, LsOptions, OutlineOptions, ReadOptions } from "./options";
import { VIEW_CHECKS, withCallbacks, type ViewOptions } from "./policy";
import * as queries from "./queries";
import type { Definition, Directory, FileCount, Listing, Match, ReadPage, Rows } from "./queries";
import { run, turnToStart, type RunOptions, type RunResult } from "./run";
import type { ToolOptions, ToolReply } from "./tools";

type HostPath = string | URL;

export interface WorkspaceOptions extends ViewOptions {
  /** More storage, each as a directory at the top. With mounts, there is a root only if one is given. */
  mounts?: Readonly<Record<string, Storage>>;
  /** Globs of entries to show in spite of the safe defaults. */
  allow?: string | Iterable<string>;
  /** Files of patterns to hide. */
  hideFrom?: HostPath | Iterable<HostPath>;
  /** The operator's configuration file. */
  config?: HostPath;
  /** False for a tree of uploads, where a `transom.toml` is an ordinary file. */
  policyFiles?: boolean;
  /** Whether to build an index in the background. True by default. */
  index?: boolean;
  /** Directories of pure-Python packages that scripts may import. */
  pythonPath?: HostPath | Iterable<HostPath>;
  /** Globs, each with a component that gives the text of the files that match. The last match wins. */
  extractors?: Readonly<Record<string, HostPath>>;
  /** The bytes for all runs, queries, indexes and mounts. Workspaces with the same value share them. */
  totalMemory?: number;
}

export interface NarrowOptions extends ViewOptions {
  /** The directory that becomes `/`. The other options see paths from there. */
  root?: string;
}

export interface Status {
  /** Answers are the same in every state. */
  index: "off" | "building" | "ready";
  /** How much of the tree is watched and indexed, if there is an index. */
  coverage?: Record<string, unknown>;
}

const OPEN_CHECKS = {
  ...VIEW_CHECKS,
  mounts: check.entriesOf,
  allow: check.listOf(check.text),
  hideFrom: check.listOf(check.hostPath),
  config: check.hostPath,
  policyFiles: check.flag,
  index: check.flag,
  pythonPath: check.listOf(check.hostPath),
  extractors: (name: string, given: unknown) =>
    check.entriesOf(name, given).map(([glob, file]) => [glob, check.hostPath(`the extractor for ${glob}`, file)]),
  totalMemory: check.wholeNumber(0),
} satisfies Record<keyof WorkspaceOptions, unknown>;

function open(args: unknown[]): Handle {
  const hasRoot = args.length > 1 || (args.length === 1 && !check.isPlainObject(args[0]));
  const { mounts, ...options } = check.options(args[hasRoot ? 1 : 0], OPEN_CHECKS);
  // An unset variable, or an empty object of mounts, must not serve the working directory.
  const root = hasRoot && !(mounts && (args[0] ?? null) === null) ? check.hostPath("root", args[0]) : undefined;
  const callbacks = new Callbacks();
  const mounted = (mounts ?? []).map(([name, storage]) => [name, ...checkedMount(name, storage, callbacks)] as const);
  const json = JSON.stringify({
    ...withCallbacks(options, callbacks),
    root,
    defaultRoot: mounts ? undefined : process.cwd(),
    mounts: mounted.map(([name, storage]) => [name, storage]),
  });
  const files = mounted.map(([, , files]) => files);
  return new Handle(native.open(bridge, json, files, COMPILER).then(unwrap), callbacks);
}

/**
 * A directory tree behind a policy. Open it once, and share it.
 *
 * It opens in the background. If that fails, each call rejects with the cause, and so does `Workspace.open`.
 */
export class Workspace {
  readonly #handle: Handle;

  /** With no root, it serves its mounts, or else the working directory. */
  constructor(options?: WorkspaceOptions);
  constructor(root: HostPath | null, options?: WorkspaceOptions);
  /** @internal */
  constructor(handle: Handle);
  constructor(...args: unknown[]) {
    this.#handle = args[0] instanceof Handle ? args[0] : open(args);
  }

  /** As the constructor, but it waits until the workspace is open. */
  static open(options?: WorkspaceOptions): Promise<Workspace>;
  static open(root: HostPath | null, options?: WorkspaceOptions): Promise<Workspace>;
  static async open(...args: unknown[]): Promise<Workspace> {
    return new Workspace(open(args)).ready();
  }

  /** Waits until this workspace or view is open, and rejects if it cannot be. */
  ready(): Promise<this> {
    return this.#handle.use(undefined, async () => this);
  }

  /** One caller's view. It shares this index, can never see or take more, and has repls of its own. */
  narrow(options: NarrowOptions = {}): Workspace {
    this.#handle.assertOpen();
    const checked = check.options(options, { ...VIEW_CHECKS, root: check.path });
    // A tenant whose directory was not found must not get everyone's.
    if ("root" in options) check.path("root", options.root);
    const callbacks = new Callbacks();
    const json = JSON.stringify(withCallbacks(checked, callbacks));
    const opening = this.#handle.call(undefined, (tenant, cancel) => tenant.narrow(json, cancel));
    return new Workspace(new Handle(opening, callbacks, this.#handle));
  }

  /** The paths that match a glob. One with no `/` matches a name at any depth. */
  async glob(pattern: string, options?: GlobOptions | string): Promise<Rows<string>> {
    return queries.search(this.#handle, "glob", { pattern: check.text("pattern", pattern) }, options);
  }

  /** The lines that match, in ripgrep's syntax. A `RegExp` lends its source and its `i` and `s` flags. */
  grep(pattern: string | RegExp, options?: (GrepOptions & { outputMode?: "content" }) | string): Promise<Rows<Match>>;
  grep(pattern: string | RegExp, options: GrepOptions & { outputMode: "count" }): Promise<Rows<FileCount>>;
  grep(pattern: string | RegExp, options: GrepOptions & { outputMode: `files_${string}` }): Promise<Rows<string>>;
  grep(pattern: string | RegExp, options?: GrepOptions): Promise<Rows<Match | FileCount | string>>;
  async grep(pattern: string | RegExp, options?: GrepOptions | string): Promise<Rows<unknown>> {
    return queries.search(this.#handle, "grep", queries.patternFields(pattern), options);
  }

  /** The entries under a directory. An array of directories gives one listing for each. */
  ls(path?: Directory, options?: LsOptions): Promise<Listing>;
  ls(paths: readonly Directory[], options?: LsOptions): Promise<Listing[]>;
  async ls(where: Directory | readonly Directory[] = ".", options?: LsOptions): Promise<Listing | Listing[]> {
    const listings = await queries.list(this.#handle, [where].flat(), options);
    return Array.isArray(where) ? listings : listings[0];
  }

  /** A file's text, with its own line ends: all of it, or `limit` lines from `line`. */
  async read(path: string, options?: ReadOptions): Promise<string> {
    return queries.read(this.#handle, check.text("path", path), options);
  }

  /** One page of a file's text, of 2,000 lines by default, and where it stands. */
  async readPage(path: string, options?: ReadOptions): Promise<ReadPage> {
    return queries.readPage(this.#handle, check.text("path", path), options);
  }

  /** A file's bytes, or `limit` of them from `offset`. */
  async readBytes(path: string, options?: Abortable & { offset?: number; limit?: number }): Promise<Uint8Array> {
    const count = check.wholeNumber(0);
    const { signal, ...range } = check.options(options, { offset: count, limit: count, signal: check.signal });
    const json = JSON.stringify({ path: check.text("path", path), ...range });
    return this.#handle.call(signal, (tenant, cancel) => tenant.readBytes(json, cancel));
  }

  /** The definitions in files and directories. */
  outline(path?: string | readonly string[], options?: OutlineOptions): Promise<Rows<Definition>>;
  outline(options: OutlineOptions & { path?: string | readonly string[] }): Promise<Rows<Definition>>;
  async outline(where: unknown = ".", given?: unknown): Promise<Rows<Definition>> {
    const { path = ".", ...options } = check.isPlainObject(where) ? where : { path: where };
    const subject = { path: check.listOf(check.text)("path", path) };
    return queries.search(this.#handle, "outline", subject, given ?? options);
  }

  /** Runs a script, or WebAssembly given as bytes. */
  async run(code: string | Uint8Array, options?: RunOptions): Promise<RunResult> {
    return run(this.#handle, code, options);
  }

  /** Ends this view's repl of that name, and says whether there was one. */
  async endRepl(name: string): Promise<boolean> {
    check.text("a repl's name", name);
    return this.#handle.change((tenant) => tenant.endRepl(name));
  }

  /** Carries out a model's call of one of `toolSchemas()`. Its mistakes come back as text. */
  async callTool(name: string, input: unknown, options?: Abortable & Pick<ToolOptions, "repl">): Promise<ToolReply> {
    const { signal, repl = true } = check.options(options, { signal: check.signal, repl: check.flag });
    const json = typeof input === "string" ? input : stringify(input ?? {}, "the tool's input");
    const reply = await this.#handle.call(signal, async (tenant, cancel) => {
      if (name === "run") await turnToStart();
      return tenant.callTool(String(name), json, repl, cancel);
    });
    return JSON.parse(reply);
  }

  /** Writes files in a mount that was given as files, all or none. Null removes a file or a whole directory. */
  async update(mount: string, files: Files<Content | null>): Promise<void> {
    const [name, checked] = [check.text("mount", mount), checkedFiles(files, true)];
    await this.#handle.change((tenant) => tenant.update(name, checked));
  }

  /** Says what changed in a provider's mount. A directory stands for all under it, and the default is everything. */
  async changed(mount: string, paths: string | Iterable<string> = ""): Promise<void> {
    const [name, checked] = [check.text("mount", mount), check.listOf(check.text)("paths", paths)];
    await this.#handle.change((tenant) => tenant.changed(name, checked));
  }

  /** Forgets the hooks' verdicts, which are otherwise asked for once. */
  async refresh(): Promise<void> {
    await this.#handle.change((tenant) => tenant.refresh());
  }

  /** How far the index has got. */
  async status(): Promise<Status> {
    return JSON.parse(await this.#handle.call(undefined, (tenant) => tenant.status()));
  }

  /** Whether this view, or one that it was narrowed from, was closed. */
  get closed(): boolean {
    return this.#handle.isClosed;
  }

  /** Stops this view and those narrowed from it, and ends their repls. Later calls fail as `closed`. */
  close(): Promise<void> {
    return this.#handle.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
