// This is as much of Node's readable streams and `readline` as reading a file or stdin takes.

import EventEmitter from "events";
import { nextTick } from "../loop";
import { decoded } from "./buffer";

export { EventEmitter };

/** Gives all of its bytes as one chunk. */
export class Readable extends EventEmitter {
  #load: () => Uint8Array;
  #encoding?: string;
  #isFlowing = false;

  constructor(load: () => Uint8Array, encoding?: string) {
    super();
    this.#load = load;
    this.#encoding = encoding;
  }

  setEncoding(encoding: string): this {
    return (this.#encoding = encoding), this;
  }

  read(): string | Buffer | null {
    const bytes = this.#load();
    this.#load = () => new Uint8Array();
    return bytes.length > 0 ? decoded(bytes, this.#encoding) : null;
  }

  override on(event: string, listener: (...args: unknown[]) => void): this {
    if (event === "data" || event === "readable") this.resume();
    return super.on(event, listener);
  }

  resume(): this {
    if (!this.#isFlowing) nextTick(() => this.#flow());
    return (this.#isFlowing = true), this;
  }

  #flow(): void {
    this.emit("readable");
    let chunk;
    try {
      chunk = this.read();
    } catch (error) {
      return void this.emit("error", error);
    }
    if (chunk !== null) this.emit("data", chunk);
    this.emit("end");
    this.emit("close");
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string | Buffer> {
    const chunk = this.read();
    if (chunk !== null) yield chunk;
  }
}

class Lines extends EventEmitter {
  #input: Readable;
  #lines?: string[];
  #isClosed = false;

  constructor(input: Readable) {
    super();
    this.#input = input;
    nextTick(() => {
      if (this.listenerCount("line") + this.listenerCount("close") === 0) return;
      for (const line of this.#all()) if (!this.#isClosed) this.emit("line", line);
      this.close();
    });
  }

  #all(): string[] {
    if (!this.#lines) {
      this.#lines = String(this.#input.read() ?? "").split(/\r\n|\n|\r/);
      if (this.#lines.at(-1) === "") this.#lines.pop();
    }
    return this.#lines;
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.emit("close");
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    yield* this.#all();
  }
}

export const readline = {
  createInterface: (options: Readable | { input: Readable }) => new Lines("input" in options ? options.input : options),
};
