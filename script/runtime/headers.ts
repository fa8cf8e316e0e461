import { byName, type Pair, PairList, pairsFrom } from "./pairs";

function normalName(name: string): string {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new TypeError(`${JSON.stringify(name)} is not a valid header name`);
  return String(name).toLowerCase();
}

/** Returns the names and values for Go, which needs no order. */
export let flatten: (headers: Headers) => Pairs<string>;

export class Headers extends PairList {
  readonly #values = new Map<string, string[]>();

  static {
    flatten = (headers): Pairs<string> => {
      const flat: Pairs<string> = [];
      headers.#values.forEach((values, name) => flat.push(name, values.join(", ")));
      return flat;
    };
  }

  constructor(init?: PairsInit) {
    super();
    if (init) pairsFrom(init).forEach((pair) => this.append(pair[0], pair[1]));
  }

  append(name: string, value: string): void {
    const text = String(value).trim();
    // The value may be a secret, so the message leaves it out.
    if (/[^\t -~\x80-\uffff]/.test(text)) throw new TypeError(`the header ${name} holds a line break or another control character`);
    const key = normalName(name);
    this.#values.set(key, this.#values.get(key)?.concat(text) ?? [text]);
  }

  set(name: string, value: string): void {
    this.delete(name);
    this.append(name, value);
  }

  delete(name: string): void {
    this.#values.delete(normalName(name));
  }

  get(name: string): string | null {
    return this.#values.get(normalName(name))?.join(", ") ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#values.get("set-cookie") ?? [])];
  }

  has(name: string): boolean {
    return this.#values.has(normalName(name));
  }

  entries(): IterableIterator<Pair> {
    const pairs = [...this.#values].flatMap(([name, values]): Pair[] =>
      name === "set-cookie" ? values.map((value) => [name, value]) : [[name, values.join(", ")]],
    );
    return pairs.sort(byName).values();
  }
}
