// This is a binary heap, which keeps the timers in order.

export class Heap<T> {
  /** The first is the least. */
  readonly items: T[] = [];
  #isBefore: (a: T, b: T) => boolean;

  constructor(isBefore: (a: T, b: T) => boolean) {
    this.#isBefore = isBefore;
  }

  push(item: T): void {
    const { items } = this;
    let at = items.length;
    for (let parent; at > 0 && this.#isBefore(item, items[(parent = (at - 1) >> 1)]); at = parent) items[at] = items[parent];
    items[at] = item;
  }

  /** Removes the least. There must be one. */
  pop(): T {
    const { items } = this;
    const [least, last] = [items[0], items.pop() as T];
    let at = 0;
    for (let child; (child = 2 * at + 1) < items.length; at = child) {
      if (child + 1 < items.length && this.#isBefore(items[child + 1], items[child])) child++;
      if (!this.#isBefore(items[child], last)) break;
      items[at] = items[child];
    }
    if (items.length > 0) items[at] = last;
    return least;
  }
}
