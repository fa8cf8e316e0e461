import type { Formats, Message } from "hark";
import { asBytes } from "./encoding";
import { operation } from "./loop";

/** Spells what JSON lacks as Hark's JSON output does, so that nothing is lost. */
function spell(_key: string, value: unknown): unknown {
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Promise) throw new TypeError("a promise cannot be sent; await it first");
  return asBytes(value)?.toBase64() ?? value;
}

/** With a format, the JSON text for Go to encode. Without one, what to store. */
function payloadOf(value: unknown, format = ""): Payload {
  if (value === undefined || value === null) return null;
  if (format === "" && typeof value === "string") return value;
  const text: Payload | undefined = host.quickJson(value) ?? ((format === "" && asBytes(value)) || JSON.stringify(value, spell));
  if (text === undefined) throw new TypeError(`a ${typeof value} cannot be sent`);
  return text;
}

function headersOf(headers: Message["headers"]): Pairs<Payload> {
  if (!headers) return [];
  const list = Array.isArray(headers) ? headers : Object.entries(headers).map(([name, value]) => ({ name, value }));
  return list.flatMap(({ name, value }) => {
    if (typeof name !== "string") throw new TypeError("each header needs a name: {name, value}");
    return value === undefined ? [] : [name, payloadOf(value)];
  });
}

function allowOnly(names: string[], object: object): void {
  for (const name in object) {
    if (!names.includes(name)) throw new TypeError(`send does not know ${JSON.stringify(name)} there; use ${names.join(", ")}`);
  }
}

function natural(name: string, n: number | undefined, limit: number): number {
  if (n === undefined) return -1;
  if (!Number.isInteger(n) || n < 0 || n > limit) throw new TypeError(`a record's ${name} must be a whole number, from 0`);
  return n;
}

/** `config` is the producer's properties as JSON, or empty for the folder's. */
export function sendWith(config: string, topic: string, message: Message, formats?: Formats): Promise<void> {
  return operation<void>((id) => {
    if (typeof topic !== "string" || topic === "") throw new TypeError("send needs the name of a topic");
    // A forgotten value must not become a tombstone, which deletes the key.
    if (message?.value === undefined) throw new TypeError("send needs a value: send(topic, {key, value}); a tombstone's is null");
    allowOnly(["key", "value", "headers", "partition", "timestamp"], message);
    if (formats) allowOnly(["key", "value"], formats);
    const { key, value, headers, partition, timestamp } = message;
    const keyFormat = formats?.key ?? "";
    const valueFormat = formats?.value ?? "";
    host.send(
      id,
      config,
      topic,
      [String(keyFormat), payloadOf(key, keyFormat)],
      [String(valueFormat), payloadOf(value, valueFormat)],
      headersOf(headers),
      natural("partition", partition, 2 ** 31 - 1),
      natural("timestamp", timestamp, Number.MAX_SAFE_INTEGER),
    );
  });
}
