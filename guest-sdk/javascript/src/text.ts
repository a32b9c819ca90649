// UTF-8. QuickJS has no codec, and a loop over bytes is slow, so these chain its native functions.

/** In a string of bytes: a run of whole characters, or else the longest start of one. */
const WHOLE_OR_BROKEN = new RegExp(
  "((?:[\\xc2-\\xdf]T|(?:\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]T)T|FOUR_TT){1,256})|"
    .concat("FOUR_T?|\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]T|[\\x80-\\xff]")
    .replaceAll("FOUR_", "(?:\\xf0[\\x90-\\xbf]|[\\xf1-\\xf3]T|\\xf4[\\x80-\\x8f])")
    .replaceAll("T", "[\\x80-\\xbf]"),
  "g",
);

export function encode(text: string): Uint8Array {
  return Uint8Array.fromBase64(btoa(unescape(encodeURIComponent(text.toWellFormed()))));
}

const decodeValid = (binary: string) => decodeURIComponent(escape(binary));

/** What does not decode becomes U+FFFD, unless `onFault` throws. */
export function decode(bytes: Uint8Array, onFault = () => "\ufffd"): string {
  const binary = atob(bytes.toBase64());
  try {
    return decodeValid(binary);
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    return binary.replace(WHOLE_OR_BROKEN, (_, whole?: string) => (whole ? decodeValid(whole) : onFault()));
  }
}

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Uint8Array {
    return encode(String(text));
  }
}

/** How many bytes at the end begin a character and do not finish it. */
function unfinished(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back];
    if ((byte & 0xc0) !== 0x80) return Math.clz32(~byte << 24) > back ? back : 0;
  }
  return 0;
}

export function concat(parts: Uint8Array[]): Uint8Array {
  if (parts.length === 1) return parts[0];
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export class TextDecoder {
  readonly encoding = "utf-8";
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  #held: Uint8Array = new Uint8Array();
  #isAtStart = true;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    if (!/^utf-?8$/i.test(label)) {
      throw new RangeError(`TextDecoder knows only UTF-8 here; use read(path, { encoding: ${JSON.stringify(label)} })`);
    }
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  decode(input: ArrayBuffer | ArrayBufferView = new Uint8Array(), { stream = false } = {}): string {
    const given = ArrayBuffer.isView(input) ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength) : new Uint8Array(input);
    const bytes = this.#held.length ? concat([this.#held, given]) : given;
    const end = bytes.length - (stream ? unfinished(bytes) : 0);
    this.#held = bytes.slice(end);
    const refuse = () => {
      throw new TypeError("the data is not valid UTF-8");
    };
    const text = decode(bytes.subarray(0, end), this.fatal ? refuse : undefined);
    const dropsMark = this.#isAtStart && !this.ignoreBOM && text[0] === "\ufeff";
    this.#isAtStart = !stream || (this.#isAtStart && !text);
    return dropsMark ? text.slice(1) : text;
  }
}
