// fetch without streams: a body is whole before a response is returned.

import { asBytes, TextDecoder } from "./encoding";
import { UnavailableError } from "./errors";
import { Headers } from "./headers";
import { operation } from "./loop";
import { pairUp } from "./pairs";
import { URL, URLSearchParams } from "./url";

/** Takes a body's contents, which can be done once. */
let take: (body: Body) => Payload;
let peek: (body: Body) => Payload;

function contentsOf(body: unknown): [contents: Payload, type: string | null] {
  if (body === undefined || body === null) return [null, null];
  if (body instanceof URLSearchParams) return [String(body), "application/x-www-form-urlencoded;charset=UTF-8"];
  const bytes = asBytes(body);
  if (bytes) return [bytes.slice(), null];
  const text = String(body);
  if (typeof body === "object" && text === "[object Object]") throw new TypeError("a body cannot be a plain object; use JSON.stringify");
  return [text, "text/plain;charset=UTF-8"];
}

class Body {
  readonly headers: Headers;
  readonly #contents: Payload;
  #used = false;

  static {
    peek = (body): Payload => {
      if (body.#used) throw new TypeError("the body has already been read");
      return body.#contents;
    };
    take = (body): Payload => {
      const contents = peek(body);
      body.#used = contents !== null;
      return contents;
    };
  }

  constructor(body: unknown, headers?: PairsInit) {
    const [contents, type] = contentsOf(body);
    this.#contents = contents;
    this.headers = new Headers(headers);
    if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
  }

  get bodyUsed(): boolean {
    return this.#used;
  }

  async bytes(): Promise<Uint8Array> {
    const contents = take(this) ?? "";
    return typeof contents === "string" ? host.encode(contents) : contents;
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer as ArrayBuffer;
  }

  async text(): Promise<string> {
    const contents = take(this) ?? "";
    return typeof contents === "string" ? contents : new TextDecoder().decode(contents);
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }
}

export class Request extends Body {
  readonly url: string;
  readonly method: string;
  readonly redirect: string;
  readonly signal: AbortSignal | null;

  constructor(input: string | URL | Request, init: RequestInit = {}) {
    const base = input instanceof Request ? input : undefined;
    super(init.body ?? (base && take(base)), init.headers ?? base?.headers);
    this.url = base?.url ?? new URL(String(input)).href;
    this.method = String(init.method ?? base?.method ?? "GET").toUpperCase();
    this.redirect = init.redirect ?? base?.redirect ?? "follow";
    this.signal = init.signal ?? base?.signal ?? null;
    if (!["follow", "manual", "error"].includes(this.redirect)) throw new TypeError('redirect must be "follow", "manual" or "error"');
    if (peek(this) !== null && (this.method === "GET" || this.method === "HEAD")) {
      throw new TypeError(`a ${this.method} request cannot have a body; set method`);
    }
  }

  clone(): Request {
    return new Request(this, { body: peek(this) });
  }
}

export class Response extends Body {
  readonly status: number;
  readonly statusText: string;
  readonly url: string = "";
  readonly redirected: boolean = false;

  constructor(body?: BodyInit | null, init: ResponseInit = {}) {
    super(body, init.headers);
    this.status = init.status ?? 200;
    this.statusText = init.statusText ?? "";
  }

  static json(value: unknown, init: ResponseInit = {}): Response {
    const headers = new Headers(init.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...init, headers });
  }

  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  clone(): Response {
    return Object.assign(new Response(peek(this), this), { url: this.url, redirected: this.redirected });
  }
}

export function toHost(request: Request): HttpRequest {
  return [request.method, request.url, [...request.headers].flat(), take(request), request.redirect];
}

export async function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init ?? {});
  const { signal } = request;
  signal?.throwIfAborted();
  const { stack } = new Error(); // by the time of a failure, the caller is off the stack
  let abort = (): void => {};
  try {
    const [status, statusText, url, redirected, headers, body] = await operation<HttpResponse>((id) => {
      host.fetch(id, toHost(request));
      abort = (): void => host.abortFetch(id);
      signal?.addEventListener("abort", abort);
    });
    signal?.throwIfAborted();
    return Object.assign(new Response(body, { status, statusText, headers: pairUp(headers) }), { url, redirected });
  } catch (error) {
    signal?.throwIfAborted();
    // The standard has a TypeError here, and libraries look for one.
    throw Object.assign(new TypeError((error as Error).message, error instanceof UnavailableError ? { cause: error } : {}), { stack });
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
