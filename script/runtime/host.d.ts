// What Go gives the runtime. Each function is implemented in natives.go, takes
// only the types written here, and throws what `makeError` builds.

/** Names and values in turn. */
type Pairs<V> = (string | V)[];

type Payload = string | Uint8Array | null;

type HttpRequest = [method: string, url: string, headers: Pairs<string>, body: Payload, redirect: string];

type HttpResponse = [status: number, statusText: string, url: string, redirected: boolean, headers: Pairs<string>, body: Uint8Array];

type UrlPart = "href" | "protocol" | "username" | "password" | "host" | "hostname" | "port" | "pathname" | "search" | "hash";

type UrlParts = { [part in UrlPart]: string };

type Description = [summary: string, message: string, trace: string, kind: number, waitMs: number];

/** Returns the exports of a file in this folder, running it the first time. */
type Load = <Exports>(name: string) => Exports;

/** A bundled script, which passes its exports to `exported`. */
type Main = (load: Load, exported: (exports: { [name: string]: unknown }) => void) => Promise<void>;

interface Host {
  module(name: string): (host: Host, module: { exports: unknown }, require: Load) => void;
  ready(
    start: (main: Main) => Promise<void>,
    settle: (id: number, error: Error | null, value: unknown) => void,
    forget: () => void,
    makeError: (message: string, kind: number, waitMs: number) => Error,
    describe: (thrown: unknown) => Description,
    refuseKeys: (refusals: [record: object, error: Error][]) => void,
  ): void;
  exported(names: string, handlers: unknown[], onError: unknown): void;

  // These end in a call of `settle` with the same id.
  setTimer(id: number, ms: number, holdsCall: boolean): void;
  fetch(id: number, request: HttpRequest): void;
  send(
    id: number,
    config: string,
    topic: string,
    key: Payload,
    value: Payload,
    keyFormat: string,
    valueFormat: string,
    headers: Pairs<Payload> | undefined,
    partition: number | undefined,
    timestamp: number | undefined,
  ): void;

  holdTimer(id: number, holdsCall: boolean): void;
  /** Returns whether there was such a timer. */
  clearTimer(id: number): boolean;
  abortFetch(id: number): void;
  fetchNow(request: HttpRequest): HttpResponse;

  startListening(topic: string, handler: string, timeoutMs: number, config: string): void;
  stopListening(topic: string, config: string): void;
  closeProducer(config: string): void;
  configuration(key: string): string | null;
  environment(): { [name: string]: string };

  print(line: string, isError: boolean): void;
  log(level: number, logger: string, message: string): void;
  /** Rewrites the positions in a stack trace to those of the source files. */
  locate(trace: string): string;
  now(): number;

  /** JSON.stringify of plain data. For anything else, undefined. */
  quickJson(value: unknown): string | undefined;
  /** JSON.parse, whose objects are built as they are read. Where it cannot, undefined. */
  quickParse(text: string): unknown;
  encode(text: string): Uint8Array;
  encodingName(label: string): string | null;
  /** `unread` counts the bytes of a last character that is not complete. */
  decode(encoding: string, bytes: Uint8Array, isLast: boolean): [text: string, unread: number, isValid: boolean];
  parseUrl(url: string, base: string | null): UrlParts | null;
  /** The href of parseUrl, alone. */
  normalUrl(url: string): string | null;
  changeUrl(href: string, part: UrlPart, value: string): UrlParts;
  random(count: number): Uint8Array;
  /** With a key, the HMAC. */
  digest(algorithm: string, data: Uint8Array, key: Uint8Array | null): Uint8Array;
}

/** In scope in the files of this folder. */
declare const host: Host;

/** In scope in modules/, which is bundled with each script. */
declare const __harkLoad: Load;

// What the engine has and TypeScript's ES2023 library lacks.
interface JSON {
  rawJSON(text: string): object;
  isRawJSON(value: unknown): boolean;
}

interface PromiseConstructor {
  withResolvers<T>(): { promise: Promise<T>; resolve(value: T): void; reject(error: unknown): void };
}
