// What a Hark script can use, beyond ES2023. Use it with "lib": ["ES2023"] and
// "types": [], because neither the DOM's globals nor Node's are there.

declare module "hark" {
  /** What `onRecord` gets, and `onBatch` a list of. It is plain data, and may be kept or changed. */
  export interface Record<Value = unknown, Key = string> {
    topic: string;
    partition: number;
    offset: number;
    /** Milliseconds since 1970. */
    timestamp: number;
    key: Key | null;
    /** Null for a tombstone: use `Record<T | null>` on a topic that has them. */
    value: Value;
    /** In order. A name may repeat. */
    headers: Header[];
    /** The schema that the value was written with, if it names one. */
    schema: { name: string; id: number } | null;
    /** From 1. Outages and failed batches do not raise it. */
    attempt: number;
    /** The record comes from the dead-letter topic. Its other fields are the original ones. */
    replayed: boolean;
  }

  export interface Header {
    name: string;
    /** A string if the bytes are UTF-8. */
    value: string | Uint8Array | null;
  }

  /** Without a format, a string or a Uint8Array is stored as it is, and anything else as JSON. */
  export interface Message {
    key?: unknown;
    /** Null sends a tombstone. */
    value: unknown;
    headers?: Header[] | { [name: string]: Header["value"] | undefined };
    /** By default, the key picks the partition as in Java's producer. */
    partition?: number;
    /** Milliseconds since 1970. The default is now. */
    timestamp?: number;
  }

  export type Format = "string" | "bytes" | "json" | "avro" | "int" | "long" | "double";

  /** "avro" uses the latest schema of the subject TOPIC-key or TOPIC-value. */
  export interface Formats {
    key?: Format;
    value?: Format;
  }

  /** Resolves when the brokers have the record. The call waits for that, awaited or not. */
  export function send(topic: string, message: Message, formats?: Formats): Promise<void>;

  /** No further attempt can succeed. */
  export class PermanentError extends Error {
    constructor(message?: string, options?: ErrorOptions);
  }

  /** Something that the handler needs is away. The record waits, and uses no attempt. */
  export class UnavailableError extends Error {
    /** `retryAfter` is in milliseconds. The default is the listener's retry delay. */
    constructor(message?: string, options?: ErrorOptions & { retryAfter?: number });
    readonly retryAfter: number | undefined;
  }
}

declare module "sdk/kafka" {
  /** Java client properties, as an object or JSON text. */
  export type Configuration = { [property: string]: string | number | boolean } | string | null | undefined;

  export const consumer: {
    topic(name: string, config?: Configuration): {
      /** `handler` is a registry path, such as "/shop/on-order.ts". */
      startListening(handler: string, timeoutMs?: number): void;
      stopListening(): void;
    };
  };
  export const producer: {
    topic(name: string, config?: Configuration): { send(key: unknown, value: unknown): Promise<void> };
    close(config?: Configuration): void;
  };
  export { consumer as Consumer, producer as Producer };
}

declare module "sdk/log" {
  /** Each {} in a message takes one of the values. */
  export type Logger = { [level in "trace" | "debug" | "info" | "warn" | "error"]: (message: unknown, ...values: unknown[]) => void };

  export const logging: { getLogger(name: string): Logger };
  export { logging as Logging };
}

declare module "sdk/http" {
  export interface Options {
    text?: string;
    data?: Uint8Array | number[];
    contentType?: string;
    headers?: { name: string; value: string }[] | { [name: string]: string };
    /** The form of a post, put or patch that has no other body. Otherwise, the query. */
    params?: { name: string; value: string }[] | { [name: string]: string };
  }

  export interface Reply {
    statusCode: number;
    statusMessage: string;
    text: string;
    data: Uint8Array;
    headers: { name: string; value: string }[];
  }

  export const client: { [method in "get" | "post" | "put" | "patch" | "delete"]: (url: string, options?: Options) => Reply };
  export { client as HttpClient };
}

declare module "sdk/core" {
  export const configurations: { get(key: string, fallback?: string): string | undefined };
  export const env: { get(name: string): string | undefined };
  export { configurations as Configurations, env as Env };
}

declare module "kafka/consumer" {
  export const topic: typeof import("sdk/kafka").consumer.topic;
}

declare module "kafka/producer" {
  export const topic: typeof import("sdk/kafka").producer.topic;
  export const close: typeof import("sdk/kafka").producer.close;
}

declare module "@aerokit/sdk/kafka" {
  export * from "sdk/kafka";
}
declare module "@aerokit/sdk/log" {
  export * from "sdk/log";
}
declare module "@aerokit/sdk/http" {
  export * from "sdk/http";
}
declare module "@aerokit/sdk/core" {
  export * from "sdk/core";
}

interface Console {
  /** To standard output, as are info, debug, dir and table. */
  log(...values: unknown[]): void;
  info(...values: unknown[]): void;
  debug(...values: unknown[]): void;
  dir(value: unknown): void;
  table(value: unknown): void;
  /** To standard error, as are error, trace and assert. */
  warn(...values: unknown[]): void;
  error(...values: unknown[]): void;
  trace(...values: unknown[]): void;
  assert(condition: unknown, ...values: unknown[]): void;
  count(label?: string): void;
  time(label?: string): void;
  timeEnd(label?: string): void;
}
declare const console: Console;

declare const process: { env: { [name: string]: string | undefined } };
declare const performance: { now(): number };

interface Timer {
  /** Lets the call finish without waiting for this timer, which is then dropped. */
  unref(): Timer;
  ref(): Timer;
}
declare function setTimeout<A extends unknown[]>(callback: (...args: A) => void, ms?: number, ...args: A): Timer;
declare function setTimeout(callback: (_: void) => void, ms?: number): Timer;
declare function setInterval<A extends unknown[]>(callback: (...args: A) => void, ms?: number, ...args: A): Timer;
declare function clearTimeout(timer?: Timer | number | null): void;
declare function clearInterval(timer?: Timer | number | null): void;
declare function queueMicrotask(callback: () => void): void;

declare function structuredClone<T>(value: T): T;
declare function atob(base64: string): string;
declare function btoa(latin1: string): string;

type BufferSource = ArrayBufferView | ArrayBuffer;

interface Uint8Array<TArrayBuffer extends ArrayBufferLike> {
  toBase64(): string;
  toHex(): string;
}
interface Uint8ArrayConstructor {
  fromBase64(text: string): Uint8Array;
  fromHex(text: string): Uint8Array;
}

declare class TextEncoder {
  readonly encoding: "utf-8";
  encode(text?: string): Uint8Array;
  encodeInto(text: string, destination: Uint8Array): { read: number; written: number };
}

declare class TextDecoder {
  constructor(encoding?: string, options?: { fatal?: boolean; ignoreBOM?: boolean });
  readonly encoding: string;
  decode(bytes?: BufferSource, options?: { stream?: boolean }): string;
}

interface CryptoKey {
  readonly algorithm: { name: string; hash: { name: string } };
  readonly usages: string[];
}

type HashName = "SHA-1" | "SHA-256" | "SHA-384" | "SHA-512";

interface SubtleCrypto {
  digest(algorithm: HashName | { name: HashName }, data: BufferSource): Promise<ArrayBuffer>;
  importKey(
    format: "raw",
    secret: BufferSource,
    algorithm: { name: "HMAC"; hash: HashName | { name: HashName } },
    extractable: boolean,
    usages: ("sign" | "verify")[],
  ): Promise<CryptoKey>;
  sign(algorithm: "HMAC" | { name: "HMAC" }, key: CryptoKey, data: BufferSource): Promise<ArrayBuffer>;
  verify(algorithm: "HMAC" | { name: "HMAC" }, key: CryptoKey, signature: BufferSource, data: BufferSource): Promise<boolean>;
}

interface Crypto {
  readonly subtle: SubtleCrypto;
  randomUUID(): string;
  getRandomValues<T extends ArrayBufferView>(array: T): T;
}
declare const crypto: Crypto;

declare class DOMException extends Error {
  constructor(message?: string, name?: string);
}

declare class Event {
  constructor(type: string);
  readonly type: string;
  readonly target: EventTarget | null;
}

declare class EventTarget {
  addEventListener(type: string, listener: (event: Event) => void, options?: { once?: boolean; signal?: AbortSignal }): void;
  removeEventListener(type: string, listener: (event: Event) => void): void;
  dispatchEvent(event: Event): boolean;
}

declare class AbortSignal extends EventTarget {
  private constructor();
  static abort(reason?: unknown): AbortSignal;
  static timeout(ms: number): AbortSignal;
  static any(signals: Iterable<AbortSignal>): AbortSignal;
  readonly aborted: boolean;
  readonly reason: unknown;
  onabort: ((event: Event) => void) | null;
  throwIfAborted(): void;
}

declare class AbortController {
  readonly signal: AbortSignal;
  abort(reason?: unknown): void;
}

type PairsInit = Iterable<readonly string[]> | { [name: string]: string };

interface NamesAndValues extends Iterable<[string, string]> {
  get(name: string): string | null;
  has(name: string): boolean;
  set(name: string, value: string): void;
  append(name: string, value: string): void;
  delete(name: string): void;
  entries(): IterableIterator<[string, string]>;
  keys(): IterableIterator<string>;
  values(): IterableIterator<string>;
  forEach(callback: (value: string, name: string) => void): void;
}

interface URLSearchParams extends NamesAndValues {
  readonly size: number;
  getAll(name: string): string[];
  has(name: string, value?: string): boolean;
  delete(name: string, value?: string): void;
  sort(): void;
}
declare const URLSearchParams: new (init?: PairsInit | string) => URLSearchParams;

declare class URL {
  constructor(url: string | URL, base?: string | URL);
  static canParse(url: string | URL, base?: string | URL): boolean;
  static parse(url: string | URL, base?: string | URL): URL | null;
  href: string;
  protocol: string;
  username: string;
  password: string;
  host: string;
  hostname: string;
  port: string;
  pathname: string;
  search: string;
  hash: string;
  readonly origin: string;
  readonly searchParams: URLSearchParams;
  toJSON(): string;
}

interface Headers extends NamesAndValues {
  getSetCookie(): string[];
}
declare const Headers: new (init?: PairsInit) => Headers;

type BodyInit = string | BufferSource | URLSearchParams;

interface RequestInit {
  method?: string;
  headers?: PairsInit;
  body?: BodyInit | null;
  redirect?: "follow" | "manual" | "error";
  signal?: AbortSignal | null;
}

interface ResponseInit {
  status?: number;
  statusText?: string;
  headers?: PairsInit;
}

interface Body {
  readonly headers: Headers;
  readonly bodyUsed: boolean;
  text(): Promise<string>;
  json(): Promise<unknown>;
  bytes(): Promise<Uint8Array>;
  arrayBuffer(): Promise<ArrayBuffer>;
}

interface Request extends Body {
  readonly url: string;
  readonly method: string;
  clone(): Request;
}
declare const Request: new (input: string | URL | Request, init?: RequestInit) => Request;

interface Response extends Body {
  readonly ok: boolean;
  readonly status: number;
  readonly statusText: string;
  readonly url: string;
  readonly redirected: boolean;
  clone(): Response;
}
declare const Response: {
  new (body?: BodyInit | null, init?: ResponseInit): Response;
  json(value: unknown, init?: ResponseInit): Response;
};

/** If it cannot connect, and that is not caught, the record waits and uses no attempt. */
declare function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response>;
