// What Headers and URLSearchParams share: an ordered list of names and values.

export type Pair = [name: string, value: string];

export function pairsFrom(init: PairsInit): Pair[] {
  if (!(Symbol.iterator in init)) return Object.keys(init).map((name) => [name, String(init[name])]);
  return Array.from(init as Iterable<readonly string[]>, (entry) => {
    if (entry.length !== 2) throw new TypeError("each entry must be a name and a value");
    return [String(entry[0]), String(entry[1])];
  });
}

/** The reverse of flat(). */
export function pairUp(flat: Pairs<string>): Pair[] {
  return Array.from({ length: flat.length / 2 }, (_, i) => [flat[2 * i], flat[2 * i + 1]]);
}

export function byName([a]: Pair, [b]: Pair): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export abstract class PairList {
  abstract entries(): IterableIterator<Pair>;

  [Symbol.iterator](): IterableIterator<Pair> {
    return this.entries();
  }

  *keys(): IterableIterator<string> {
    for (const [name] of this) yield name;
  }

  *values(): IterableIterator<string> {
    for (const [, value] of this) yield value;
  }

  forEach(callback: (value: string, name: string, list: this) => void, thisArg?: unknown): void {
    for (const [name, value] of this) callback.call(thisArg, value, name, this);
  }
}
