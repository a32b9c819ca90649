// QuickJS has no `Intl`, and its locale methods ignore their arguments, so a date asked for in Tokyo would
// come out in UTC. These follow Node for US English and the commonest options, and refuse the rest.

type Options = Record<string, unknown>;

function refuse(what: string, advice: string): never {
  throw new RangeError(`${what} is not supported, as there is no Intl here; ${advice}`);
}

function checked(locale: unknown, options: Options | undefined, known: string[], advice: string): Options {
  const first: unknown = Array.isArray(locale) ? locale[0] : locale;
  if (first !== undefined && first !== "en" && first !== "en-US") refuse(`the locale ${JSON.stringify(first)}`, advice);
  for (const [name, value] of Object.entries(options ?? {})) {
    if (value !== undefined && !known.includes(name)) refuse(`the option ${name}`, advice);
  }
  return options ?? {};
}

function formatNumber(this: number | bigint, locale?: unknown, given?: Options): string {
  const known = ["minimumFractionDigits", "maximumFractionDigits"];
  const options = checked(locale, given, known, "use toFixed()");
  const least = Number(options.minimumFractionDigits ?? 0);
  const most = Number(options.maximumFractionDigits ?? Math.max(least, 3));
  const value = this.valueOf();
  const digits = typeof value === "bigint" ? String(value) : value.toFixed(most);
  const [whole, fraction = ""] = digits.split(".");
  if (!/^-?\d+$/.test(whole) || fraction.includes("e")) return digits;
  const kept = fraction.replace(/0+$/, "").padEnd(least, "0");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (kept && `.${kept}`);
}

const day = (date: Date) => `${date.getUTCMonth() + 1}/${date.getUTCDate()}/${date.getUTCFullYear()}`;

function time(date: Date): string {
  const hours = date.getUTCHours();
  return `${hours % 12 || 12}${date.toISOString().slice(-11, -5)} ${hours < 12 ? "AM" : "PM"}`;
}

function formatDate(...parts: ((date: Date) => string)[]) {
  return function (this: Date, locale?: unknown, given?: Options): string {
    const advice = "use toISOString(), or for a time zone, Python's zoneinfo";
    const { timeZone = "UTC" } = checked(locale, given, ["timeZone"], advice);
    if (timeZone !== "UTC") refuse(`the time zone ${JSON.stringify(timeZone)}`, advice);
    return Number.isNaN(this.getTime()) ? "Invalid Date" : parts.map((part) => part(this)).join(", ");
  };
}

const byCodePoint = Reflect.get(String.prototype, "localeCompare") as (this: string, other: string) => number;

function localeCompare(this: string, other: string, locale?: unknown, given?: Options): number {
  if (given === undefined) return byCodePoint.call(this, other);
  const { numeric, sensitivity } = checked(locale, given, ["numeric", "sensitivity"], "compare with < and >");
  const key = (text: string) => {
    const cased = sensitivity === "base" || sensitivity === "accent" ? text.toLowerCase() : text;
    const marked = sensitivity === "base" || sensitivity === "case" ? cased.normalize("NFD").replace(/\p{M}/gu, "") : cased;
    return numeric ? marked.replace(/\d+/g, (digits) => digits.padStart(40, "0")) : marked;
  };
  return byCodePoint.call(key(String(this)), key(String(other)));
}

function replace(prototype: object, methods: object): void {
  for (const [name, value] of Object.entries(methods) as [string, unknown][]) {
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
}

replace(Number.prototype, { toLocaleString: formatNumber });
replace(BigInt.prototype, { toLocaleString: formatNumber });
replace(String.prototype, { localeCompare });
replace(Date.prototype, {
  toLocaleString: formatDate(day, time),
  toLocaleDateString: formatDate(day),
  toLocaleTimeString: formatDate(time),
});
