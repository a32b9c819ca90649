// This is the part of `node:zlib` that works on whole buffers, in the gzip and deflate formats.

import { engine, type Compression } from "../engine";
import { withCallback } from "../loop";
import { bytesOf, decoded } from "./buffer";

const DEFAULT_LEVEL = 6;
const GZIP_FIRST_BYTE = 0x1f;

const compressor = (format: Compression) => (data: unknown, { level = -1 } = {}) => {
  if (!Number.isInteger(level) || level < -1 || level > 9) throw new RangeError("level must be a whole number from -1 to 9");
  return decoded(engine.compress(format, bytesOf(data), level < 0 ? DEFAULT_LEVEL : level));
};

/** With no format, the data's first byte tells it. */
const decompressor = (format?: Compression) => (data: unknown) => {
  const bytes = bytesOf(data);
  try {
    return decoded(engine.decompress(format ?? (bytes[0] === GZIP_FIRST_BYTE ? "gzip" : "zlib"), bytes));
  } catch (error) {
    throw Object.assign(error as Error, { code: "Z_DATA_ERROR" });
  }
};

const operations = {
  gzip: compressor("gzip"),
  deflate: compressor("zlib"),
  deflateRaw: compressor("raw"),
  gunzip: decompressor("gzip"),
  inflate: decompressor("zlib"),
  inflateRaw: decompressor("raw"),
  unzip: decompressor(),
};

export const zlib = Object.fromEntries(
  Object.entries(operations).flatMap(([name, operation]) => [[`${name}Sync`, operation], [name, withCallback(operation)]]),
);
