// This is the part of `node:crypto` that a search needs: the digests of files and texts.

import { engine } from "../engine";
import { Buffer, bytesOf, decoded } from "./buffer";

const ALGORITHMS = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

class Hash {
  #algorithm: string;
  /** Copies, since a script may fill one buffer again and again. */
  #parts: Uint8Array[] = [];

  constructor(algorithm: unknown) {
    this.#algorithm = String(algorithm).toLowerCase().replace("-", "");
    if (!ALGORITHMS.includes(this.#algorithm)) throw new Error(`Digest method not supported: there are ${ALGORITHMS.join(", ")}`);
  }

  update(data: unknown, encoding?: BufferEncoding): this {
    this.#parts.push(typeof data === "string" ? Buffer.from(data, encoding) : new Uint8Array(bytesOf(data)));
    return this;
  }

  copy(): Hash {
    const copy = new Hash(this.#algorithm);
    copy.#parts = [...this.#parts];
    return copy;
  }

  digest(encoding?: string): string | Buffer {
    return decoded(engine.digest(this.#algorithm, this.#parts), encoding === "buffer" ? undefined : encoding);
  }
}

export const crypto = {
  createHash: (algorithm: unknown) => new Hash(algorithm),
  hash: (algorithm: unknown, data: unknown, encoding = "hex") => new Hash(algorithm).update(data).digest(encoding),
  getHashes: () => [...ALGORITHMS],
};
