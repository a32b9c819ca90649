// These are `TextEncoder` and `TextDecoder`, for UTF-8 alone, on the engine's codec.

import { engine } from "./engine";

/** The engine takes only whole characters, so a lone surrogate becomes U+FFFD. */
export const wellFormed = (data: string | Uint8Array) => (typeof data === "string" ? data.toWellFormed() : data);

export const encode = (text: string): Uint8Array => engine.encode(text.toWellFormed());

export const viewOf = (data: ArrayBuffer | ArrayBufferView): Uint8Array =>
  ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);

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

function concat(first: Uint8Array, second: Uint8Array): Uint8Array {
  const whole = new Uint8Array(first.length + second.length);
  whole.set(first);
  whole.set(second, first.length);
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
    const bytes = this.#held.length ? concat(this.#held, viewOf(input)) : viewOf(input);
    const end = bytes.length - (stream ? unfinished(bytes) : 0);
    this.#held = bytes.slice(end);
    const text = engine.decode(bytes.subarray(0, end), Boolean(this.fatal));
    const dropsMark = this.#isAtStart && !this.ignoreBOM && text[0] === "\ufeff";
    this.#isAtStart = !stream || (this.#isAtStart && !text);
    return dropsMark ? text.slice(1) : text;
  }
}
