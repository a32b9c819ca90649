// This module holds a native view from the start of its opening until it is closed, and makes each call on it.
//
// Opening and changes are asynchronous, yet callers need not await them. A call waits here for its view to open,
// and for the changes that were asked for before it, so that it can never see what a `refresh` has revoked.

import type { Callbacks } from "./callbacks";
import { TransomError, unwrap } from "./errors";
import { native, type Cancel, type Outcome, type Tenant } from "./native";

/** Each handle with a call under way. Its callbacks must outlive even a caller who has stopped waiting. */
const busy = new Set<Handle>();

const ignore = () => {};

function closedError(): TransomError {
  return new TransomError("closed", "the workspace is closed");
}

/** Settles as `work` does, or at once with the signal's reason. */
function untilAborted<T>(work: Promise<T>, signal: AbortSignal, stop: () => void): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => {
      stop();
      reject(signal.reason);
    };
    signal.addEventListener("abort", abort, { once: true });
    work.finally(() => signal.removeEventListener("abort", abort)).then(resolve, reject);
  });
}

export class Handle {
  readonly #callbacks: Callbacks;
  readonly #parent: Handle | undefined;
  /** The workspace's own handle, which keeps the changes for all its views. */
  readonly #top: Handle;
  /** The calls under way, each with the callbacks that are its own. */
  readonly #calls = new Map<Promise<unknown>, Callbacks | undefined>();
  #opening: Promise<Tenant> | undefined;
  #tenant: Tenant | undefined;
  /** Settles once every change so far has been made. It is unset while there is none to wait for. */
  #changes: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(opening: Promise<Tenant>, callbacks: Callbacks, parent?: Handle) {
    this.#callbacks = callbacks;
    this.#parent = parent;
    this.#top = parent ? parent.#top : this;
    this.#opening = opening.then((tenant) => {
      callbacks.patienceMs = tenant.timeoutMs;
      return (this.#tenant = tenant);
    });
    // Each call reports a failure to open.
    this.#track(this.#opening);
  }

  get isClosed(): boolean {
    return this.#closing !== undefined || (this.#parent?.isClosed ?? false);
  }

  assertOpen(): void {
    if (this.isClosed) throw closedError();
  }

  #track(call: Promise<unknown>, own?: Callbacks): void {
    busy.add(this);
    this.#calls.set(call, own);
    const forget = () => {
      this.#calls.delete(call);
      if (this.#calls.size === 0) busy.delete(this);
    };
    call.then(forget, forget);
  }

  /** Gives `work` the view, and a switch that `signal` throws. `own` are the callbacks of this call alone. */
  async use<T>(
    signal: AbortSignal | undefined,
    work: (tenant: Tenant, cancel: Cancel) => Promise<T>,
    own?: Callbacks,
  ): Promise<T> {
    signal?.throwIfAborted();
    this.assertOpen();
    const [cancel, changes] = [new native.Cancel(), this.#top.#changes];
    const afterWaiting = async () => {
      const [tenant] = await Promise.all([this.#opening, changes]);
      signal?.throwIfAborted();
      this.assertOpen();
      return work(tenant!, cancel);
    };
    const call = this.#tenant && !changes ? work(this.#tenant, cancel) : afterWaiting();
    this.#track(call, own);
    if (!signal) return call;
    return untilAborted(call, signal, () => {
      cancel.cancel();
      own?.abandonAll("the run was aborted");
    });
  }

  /** As `use`, for one call of the library. */
  call<T>(signal: AbortSignal | undefined, work: (tenant: Tenant, cancel: Cancel) => Outcome<T>): Promise<T> {
    return this.use(signal, async (tenant, cancel) => unwrap(await work(tenant, cancel)));
  }

  /** As `call`, for one that later calls on any view of the workspace must wait for. */
  async change<T>(work: (tenant: Tenant) => Outcome<T>): Promise<T> {
    const [top, made] = [this.#top, this.call(undefined, work)];
    const changes: Promise<void> = Promise.allSettled([top.#changes, made]).then(() => {
      if (top.#changes === changes) top.#changes = undefined;
    });
    top.#changes = changes;
    return made;
  }

  #isWithin(handle: Handle): boolean {
    return this === handle || (this.#parent !== undefined && this.#parent.#isWithin(handle));
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const tenant = this.#tenant ?? (await this.#opening?.catch(ignore));
    await tenant?.close();
    // The work is cancelled, but a thread that waits for a promise would not notice.
    for (const handle of [this, ...busy].filter((handle) => handle.#isWithin(this))) {
      for (const callbacks of [handle.#callbacks, ...handle.#calls.values()]) callbacks?.abandonAll("it was closed");
    }
    this.#tenant = this.#opening = undefined;
  }
}
