// `Buffer`, with UTF-8 by native functions in place of the library's loops.

import { Buffer as Library } from "buffer/";
import { decode } from "../text";

export const Buffer = Library as unknown as typeof globalThis.Buffer;

const slowToString = Buffer.prototype.toString;
Buffer.prototype.toString = function (this: Buffer, encoding = "utf8", start = 0, end = this.length): string {
  return /^utf-?8$/i.test(encoding) ? decode(this.subarray(Math.max(start, 0), Math.max(end, 0))) : slowToString.call(this, encoding, start, end);
};

/** The text in `encoding`, or with none, the bytes themselves. */
export function decoded(bytes: Uint8Array, encoding?: string | null): string | Buffer {
  const buffer: Buffer = Object.setPrototypeOf(bytes, Buffer.prototype);
  return encoding ? buffer.toString(encoding as BufferEncoding) : buffer;
}
