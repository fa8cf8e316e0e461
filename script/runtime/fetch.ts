// fetch without streams: a body is whole before a response is returned.

import { asBytes, textOf } from "./encoding";
import { UnavailableError } from "./errors";
import { flatten, Headers } from "./headers";
import { operation } from "./loop";
import { pairUp } from "./pairs";
import { hrefOf, type URL, URLSearchParams } from "./url";

/** Takes a body's contents, which can be done once. */
let take: (body: Body) => Payload;
let peek: (body: Body) => Payload;
/** Gives an empty body what a server answered. */
let receive: (body: Body, contents: Uint8Array, headers: Pairs<string>) => void;

const textType = "text/plain;charset=UTF-8";

function contentsOf(body: NonNullable<unknown>): [contents: Payload, type: string | null] {
  if (typeof body === "string") return [body, textType];
  if (body instanceof URLSearchParams) return [String(body), "application/x-www-form-urlencoded;charset=UTF-8"];
  const bytes = asBytes(body);
  if (bytes) return [bytes.slice(), null];
  const text = String(body);
  if (text === "[object Object]") throw new TypeError("a body cannot be a plain object; use JSON.stringify");
  return [text, textType];
}

function takeText(body: Body): string {
  const contents = take(body) ?? "";
  return typeof contents === "string" ? contents : textOf(contents);
}

class Body {
  /** Until they are read, as Go gave them: few scripts look at a response's. */
  #headers: Headers | Pairs<string>;
  #contents: Payload = null;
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
    receive = (body, contents, headers): void => {
      body.#contents = contents;
      body.#headers = headers;
    };
  }

  constructor(body: unknown, headers?: PairsInit) {
    this.#headers = headers ? new Headers(headers) : [];
    if (body === undefined || body === null) return;
    const [contents, type] = contentsOf(body);
    this.#contents = contents;
    if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
  }

  get headers(): Headers {
    return Array.isArray(this.#headers) ? (this.#headers = new Headers(pairUp(this.#headers))) : this.#headers;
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
    return takeText(this);
  }

  async json(): Promise<unknown> {
    return JSON.parse(takeText(this));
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
    this.url = base?.url ?? hrefOf(input as string | URL);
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
  return [request.method, request.url, flatten(request.headers), take(request), request.redirect];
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
    const response = Object.assign(new Response(), { status, statusText, url, redirected });
    receive(response, body, headers);
    return response;
  } catch (error) {
    signal?.throwIfAborted();
    // The standard has a TypeError here, and libraries look for one.
    throw Object.assign(new TypeError((error as Error).message, error instanceof UnavailableError ? { cause: error } : {}), { stack });
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
