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

function headersOf(headers: NonNullable<Message["headers"]>): Pairs<Payload> {
  const flat: Pairs<Payload> = [];
  for (const { name, value } of Array.isArray(headers) ? headers : Object.entries(headers).map(([name, value]) => ({ name, value }))) {
    if (typeof name !== "string") throw new TypeError("each header needs a name: {name, value}");
    if (value !== undefined) flat.push(name, payloadOf(value));
  }
  return flat;
}

const messageMembers = { key: true, value: true, headers: true, partition: true, timestamp: true };
const formatMembers = { key: true, value: true };

function allowOnly(members: { [name: string]: boolean }, object: object): void {
  for (const name in object) {
    if (members[name] !== true) throw new TypeError(`send does not know ${JSON.stringify(name)} there; use ${Object.keys(members).join(", ")}`);
  }
}

function needNatural(name: string, n: number, limit: number): void {
  if (!Number.isInteger(n) || n < 0 || n > limit) throw new TypeError(`a record's ${name} must be a whole number, from 0`);
}

/** `config` is the producer's properties as JSON, or empty for the folder's. */
export function sendWith(config: string, topic: string, message: Message, formats?: Formats): Promise<void> {
  return operation<void>((id) => {
    if (typeof topic !== "string" || topic === "") throw new TypeError("send needs the name of a topic");
    // A forgotten value must not become a tombstone, which deletes the key.
    if (message?.value === undefined) throw new TypeError("send needs a value: send(topic, {key, value}); a tombstone's is null");
    allowOnly(messageMembers, message);
    if (formats) allowOnly(formatMembers, formats);
    const { key, value, headers, partition, timestamp } = message;
    if (partition !== undefined) needNatural("partition", partition, 2 ** 31 - 1);
    if (timestamp !== undefined) needNatural("timestamp", timestamp, Number.MAX_SAFE_INTEGER);
    const keyFormat = `${formats?.key ?? ""}`;
    const valueFormat = `${formats?.value ?? ""}`;
    const flatHeaders = headers ? headersOf(headers) : undefined;
    host.send(id, config, topic, payloadOf(key, keyFormat), payloadOf(value, valueFormat), keyFormat, valueFormat, flatHeaders, partition, timestamp);
  });
}
