// This is `Buffer`, from a library whose loops over UTF-8 are replaced with the engine's functions.

import { Buffer as Library } from "buffer/";
import { engine } from "../engine";
import { encode, viewOf } from "../text";

export const Buffer = Library as unknown as typeof globalThis.Buffer;

const isUtf8 = (encoding: unknown) => encoding === undefined || /^utf-?8$/i.test(String(encoding));
const asBuffer = (bytes: Uint8Array): Buffer => Object.setPrototypeOf(bytes, Buffer.prototype);

const slowToString = Buffer.prototype.toString;
Buffer.prototype.toString = function (this: Buffer, encoding?: string, start = 0, end = this.length): string {
  const part = () => this.subarray(Math.max(start, 0), Math.max(end, 0));
  if (encoding === "base64url") return part().toBase64({ alphabet: encoding, omitPadding: true });
  return isUtf8(encoding) ? engine.decode(part(), false) : slowToString.call(this, encoding, start, end);
};

const slowFrom = Buffer.from as (...args: unknown[]) => Buffer;
Buffer.from = function from(value: unknown, encoding?: unknown, length?: unknown): Buffer {
  if (typeof value === "string" && isUtf8(encoding)) return asBuffer(encode(value));
  // The library's base64 takes either alphabet.
  return slowFrom(value, encoding === "base64url" ? "base64" : encoding, length);
} as typeof Buffer.from;

/** The text in `encoding`, or with none, the bytes themselves. */
export function decoded(bytes: Uint8Array, encoding?: string | null): string | Buffer {
  return encoding ? asBuffer(bytes).toString(encoding as BufferEncoding) : asBuffer(bytes);
}

/** The bytes of a string or of any kind of buffer. */
export function bytesOf(data: unknown): Uint8Array {
  if (typeof data === "string") return encode(data);
  if (ArrayBuffer.isView(data) || data instanceof ArrayBuffer) return viewOf(data);
  throw Object.assign(new TypeError("the data must be a string, a Buffer or a typed array"), { code: "ERR_INVALID_ARG_TYPE" });
}
