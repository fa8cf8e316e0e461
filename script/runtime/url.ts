import { byName, type Pair, PairList, pairsFrom } from "./pairs";

function encodeField(text: string): string {
  const wellFormed = /[\ud800-\udfff]/.test(text) ? host.decode("utf-8", host.encode(text), true)[0] : text;
  return encodeURIComponent(wellFormed).replace(/%20|[!'()~]/g, (s) => (s === "%20" ? "+" : "%" + s.charCodeAt(0).toString(16).toUpperCase()));
}

/** Unlike decodeURIComponent, it never throws. */
function decodeField(text: string): string {
  return text.replaceAll("+", " ").replace(/(%[0-9a-f]{2})+/gi, (escapes) => {
    const bytes = Uint8Array.from(escapes.slice(1).split("%"), (hex) => parseInt(hex, 16));
    return host.decode("utf-8", bytes, true)[0];
  });
}

function parseQuery(query: string): Pair[] {
  const fields = query.replace(/^\?/, "").split("&");
  return fields.filter(Boolean).map((field) => {
    const [name, ...value] = field.split("=");
    return [decodeField(name), decodeField(value.join("="))];
  });
}

/** Gives params a URL's query, and reports each change to that URL. */
let attach: (params: URLSearchParams, query: string, changed: (query: string) => void) => void;

export class URLSearchParams extends PairList {
  #pairs: Pair[];
  #changed?: (query: string) => void;

  static {
    attach = (params, query, changed): void => {
      params.#pairs = parseQuery(query);
      params.#changed = changed;
    };
  }

  constructor(init: PairsInit | string = "") {
    super();
    this.#pairs = typeof init === "object" ? pairsFrom(init ?? []) : parseQuery(String(init));
  }

  #replace(pairs: Pair[]): void {
    this.#pairs = pairs;
    this.#changed?.(this.toString());
  }

  #matcher(name: string, value?: string): (pair: Pair) => boolean {
    return (pair) => pair[0] === String(name) && (value === undefined || pair[1] === String(value));
  }

  get size(): number {
    return this.#pairs.length;
  }

  append(name: string, value: string): void {
    this.#pairs.push([String(name), String(value)]);
    this.#replace(this.#pairs);
  }

  set(name: string, value: string): void {
    const matches = this.#matcher(name);
    const first = this.#pairs.find(matches);
    if (!first) return this.append(name, value);
    first[1] = String(value);
    this.#replace(this.#pairs.filter((pair) => pair === first || !matches(pair)));
  }

  delete(name: string, value?: string): void {
    const matches = this.#matcher(name, value);
    this.#replace(this.#pairs.filter((pair) => !matches(pair)));
  }

  get(name: string): string | null {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  getAll(name: string): string[] {
    return this.#pairs.filter(this.#matcher(name)).map(([, value]) => value);
  }

  has(name: string, value?: string): boolean {
    return this.#pairs.some(this.#matcher(name, value));
  }

  sort(): void {
    this.#replace(this.#pairs.toSorted(byName));
  }

  *entries(): IterableIterator<Pair> {
    for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
  }

  override toString(): string {
    return this.#pairs.map(([name, value]) => `${encodeField(name)}=${encodeField(value)}`).join("&");
  }
}

function parse(url: unknown, base: unknown): UrlParts | null {
  return host.parseUrl(String(url), base === undefined ? null : String(base));
}

function refuse(): never {
  // A URL may hold a token, so the message leaves it out.
  throw new TypeError("Invalid URL; it must be whole, as in https://example.com/path");
}

function mustParse(url: unknown, base?: unknown): UrlParts {
  return parse(url, base) ?? refuse();
}

/** new URL(url).href, at a fraction of the cost. */
export function hrefOf(url: string | URL): string {
  return url instanceof URL ? url.href : (host.normalUrl(String(url)) ?? refuse());
}

export class URL {
  declare href: string;
  declare protocol: string;
  declare username: string;
  declare password: string;
  declare host: string;
  declare pathname: string;
  #parts: UrlParts;
  #params?: URLSearchParams;

  static {
    const parts: UrlPart[] = ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];
    for (const part of parts) {
      Object.defineProperty(URL.prototype, part, {
        enumerable: true,
        configurable: true,
        get(this: URL): string {
          return this.#parts[part];
        },
        set(this: URL, value: unknown): void {
          this.#parts = part === "href" ? mustParse(value) : host.changeUrl(this.href, part, String(value));
          if (this.#params) this.#attach(this.#params);
        },
      });
    }
  }

  constructor(url: string | URL, base?: string | URL) {
    this.#parts = mustParse(url, base);
  }

  static canParse(url: string | URL, base?: string | URL): boolean {
    return parse(url, base) !== null;
  }

  static parse(url: string | URL, base?: string | URL): URL | null {
    return URL.canParse(url, base) ? new URL(url, base) : null;
  }

  #attach(params: URLSearchParams): URLSearchParams {
    attach(params, this.#parts.search, (query) => {
      this.#parts = host.changeUrl(this.href, "search", query);
    });
    return params;
  }

  get searchParams(): URLSearchParams {
    return (this.#params ??= this.#attach(new URLSearchParams()));
  }

  get origin(): string {
    return /^(https?|wss?|ftp):$/.test(this.protocol) ? `${this.protocol}//${this.host}` : "null";
  }

  toString(): string {
    return this.href;
  }

  toJSON(): string {
    return this.href;
  }
}
