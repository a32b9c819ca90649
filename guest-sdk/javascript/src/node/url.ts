// These are `URL`, `URLSearchParams` and `node:url`. The engine parses; the classes only hold the parts.

import path from "path-browserify";
import { engine, type UrlParts } from "../engine";
import { INSPECT } from "../search/match";

type Pair = [name: string, value: string];
type Inspect = (value: unknown, options: object) => string;

const EDITABLE = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"] as const;

const text = (value: unknown) => `${value}`.toWellFormed();
const parseQuery = (query: string) => engine.parseQuery(query.replace(/^\?/, ""));
const parse = (input: unknown, base: unknown) => engine.parseUrl(text(input), base === undefined ? undefined : text(base));

function parseOrThrow(input: unknown, base?: unknown): UrlParts {
  const parts = parse(input, base);
  if (!parts) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: text(input) });
  return parts;
}

function toPair(given: Iterable<unknown>): Pair {
  const pair = Array.from(given, text);
  if (pair.length !== 2) throw new TypeError("each parameter must be a pair of a name and a value");
  return pair as Pair;
}

/** The parameters that belong to a URL, and so change with it. */
let parametersOf: (url: URL) => URLSearchParams;

export class URLSearchParams {
  #pairs: Pair[];
  #url?: URL;
  /** The URL's query when `#pairs` last agreed with it. */
  #query = "";

  static {
    parametersOf = (url) => {
      const parameters = new URLSearchParams();
      parameters.#url = url;
      return parameters;
    };
  }

  constructor(given: unknown = "") {
    if (typeof given !== "object" || given === null) this.#pairs = parseQuery(text(given ?? ""));
    else this.#pairs = Array.from(Symbol.iterator in given ? (given as Iterable<unknown[]>) : Object.entries(given), toPair);
  }

  get #all(): Pair[] {
    if (this.#url && this.#url.search !== this.#query) this.#pairs = parseQuery((this.#query = this.#url.search));
    return this.#pairs;
  }

  set #all(pairs: Pair[]) {
    this.#pairs = pairs;
    if (!this.#url) return;
    this.#url.search = engine.formatQuery(pairs);
    this.#query = this.#url.search;
  }

  #isLike(name: unknown, value?: unknown): (pair: Pair) => boolean {
    const [wantedName, wantedValue] = [text(name), value === undefined ? undefined : text(value)];
    return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
  }

  get size(): number { return this.#all.length; }
  get(name: unknown): string | null { return this.#all.find(this.#isLike(name))?.[1] ?? null; }
  getAll(name: unknown): string[] { return this.#all.filter(this.#isLike(name)).map((pair) => pair[1]); }
  has(name: unknown, value?: unknown): boolean { return this.#all.some(this.#isLike(name, value)); }
  entries(): Iterator<Pair> { return this.#all.map((pair): Pair => [...pair]).values(); }
  keys(): Iterator<string> { return this.#all.map((pair) => pair[0]).values(); }
  values(): Iterator<string> { return this.#all.map((pair) => pair[1]).values(); }
  [Symbol.iterator](): Iterator<Pair> { return this.entries(); }
  toString(): string { return engine.formatQuery(this.#all); }

  append(name: unknown, value: unknown): void {
    const pairs = this.#all;
    pairs.push(toPair([name, value]));
    this.#all = pairs;
  }

  delete(name: unknown, value?: unknown): void {
    const isLike = this.#isLike(name, value);
    this.#all = this.#all.filter((pair) => !isLike(pair));
  }

  set(name: unknown, value: unknown): void {
    const isLike = this.#isLike(name);
    const first = this.#all.findIndex(isLike);
    if (first < 0) return this.append(name, value);
    this.#all = this.#all.with(first, toPair([name, value])).filter((pair, at) => at === first || !isLike(pair));
  }

  sort(): void {
    this.#all = this.#all.toSorted(([a], [b]) => (a < b ? -1 : Number(a > b)));
  }

  forEach(visit: (value: string, name: string, all: this) => void, self?: unknown): void {
    for (const [name, value] of this.#all) visit.call(self, value, name, this);
  }

  [INSPECT](_: number, options: object, inspect: Inspect): string {
    const pairs = this.#all.map((pair) => pair.map((part) => inspect(part, options)).join(" => "));
    return `URLSearchParams {${pairs.length > 0 ? ` ${pairs.join(", ")} ` : ""}}`;
  }
}

export class URL {
  #parts: UrlParts;
  #parameters?: URLSearchParams;
  declare protocol: string;
  declare pathname: string;
  declare search: string;

  static {
    for (const part of EDITABLE) {
      Object.defineProperty(this.prototype, part, {
        enumerable: true,
        configurable: true,
        get(this: URL): string {
          return this.#parts[part];
        },
        set(this: URL, value: unknown): void {
          this.#parts = engine.editUrl(this.href, part, text(value)) ?? this.#parts;
        },
      });
    }
  }

  constructor(input: unknown, base?: unknown) {
    this.#parts = parseOrThrow(input, base);
  }

  static canParse(input: unknown, base?: unknown): boolean { return parse(input, base) !== undefined; }
  static parse(input: unknown, base?: unknown): URL | null { return parse(input, base) ? new URL(input, base) : null; }
  get href(): string { return this.#parts.href; }
  set href(input: unknown) { this.#parts = parseOrThrow(input); }
  get origin(): string { return this.#parts.origin; }
  get searchParams(): URLSearchParams { return (this.#parameters ??= parametersOf(this)); }
  toString(): string { return this.href; }
  toJSON(): string { return this.href; }

  [INSPECT](_: number, options: object, inspect: Inspect): string {
    const { hash, ...parts } = this.#parts;
    return `URL ${inspect({ ...parts, searchParams: this.searchParams, hash }, options)}`;
  }
}

// The bundler renames a class that has a global's name.
for (const [name, type] of Object.entries({ URL, URLSearchParams })) {
  Object.defineProperty(type, "name", { value: name });
  Object.defineProperty(type.prototype, Symbol.toStringTag, { value: name, configurable: true });
}

export function fileURLToPath(url: unknown): string {
  const { protocol, pathname } = parseOrThrow(url, "file:///");
  if (protocol !== "file:") throw Object.assign(new TypeError("The URL must be of scheme file"), { code: "ERR_INVALID_URL_SCHEME" });
  return decodeURIComponent(pathname);
}

export function pathToFileURL(file: string): URL {
  const absolute = path.resolve(file).replace(/[^/]$/, (last) => (file.endsWith("/") ? `${last}/` : last));
  return new URL(`file://${encodeURI(absolute).replace(/[?#]/g, encodeURIComponent)}`);
}
