import { DOMException } from "./errors";

type Copies = Map<object, object>;

const errorTypes = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

function refuse(what: string): never {
  throw new DOMException(`${what} cannot be cloned`, "DataCloneError");
}

/** Copies an object, but for what it contains, which may lead back to it. */
function shellOf(source: object, copies: Copies): object {
  if (Array.isArray(source)) return new Array(source.length);
  if (Object.getPrototypeOf(source) === Object.prototype) return {};
  if (source instanceof Date) return new Date(source.getTime());
  if (source instanceof RegExp) return new RegExp(source.source, source.flags);
  if (source instanceof Map) return new Map();
  if (source instanceof Set) return new Set();
  if (source instanceof ArrayBuffer) return source.slice(0);
  if (source instanceof DataView) return new DataView(clone(source.buffer, copies), source.byteOffset, source.byteLength);
  if (ArrayBuffer.isView(source)) {
    const view = source as Uint8Array;
    return Reflect.construct(Reflect.get(globalThis, view[Symbol.toStringTag]), [clone(view.buffer, copies), view.byteOffset, view.length]);
  }
  if (source instanceof Error) {
    const type = errorTypes.find((t) => t.name === source.name) ?? Error;
    return Object.assign(new type(source.message), { stack: source.stack });
  }
  if ([Boolean, Number, String, BigInt].some((type) => source instanceof type)) return Object(source.valueOf());
  if ([Promise, WeakMap, WeakSet, WeakRef].some((type) => source instanceof type)) refuse(`a ${source.constructor.name}`);
  return {};
}

function clone<T>(source: T, copies: Copies): T {
  if (typeof source === "function" || typeof source === "symbol") refuse(`a ${typeof source}`);
  if (typeof source !== "object" || source === null) return source;
  const known = copies.get(source);
  if (known) return known as T;

  const copy = shellOf(source, copies);
  copies.set(source, copy);
  if (source instanceof Map && copy instanceof Map) {
    for (const [key, value] of source) copy.set(clone(key, copies), clone(value, copies));
  } else if (source instanceof Set && copy instanceof Set) {
    for (const value of source) copy.add(clone(value, copies));
  } else if (source instanceof Error && "cause" in source) {
    Object.defineProperty(copy, "cause", { value: clone(source.cause, copies), writable: true, configurable: true });
  } else if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) {
    for (const key of Object.keys(source)) {
      const value = clone((source as { [key: string]: unknown })[key], copies);
      // Assigning to __proto__ would change the prototype.
      if (key === "__proto__") Object.defineProperty(copy, key, { value, writable: true, enumerable: true, configurable: true });
      else (copy as { [key: string]: unknown })[key] = value;
    }
  }
  return copy as T;
}

export function structuredClone<T>(value: T, options?: { transfer?: unknown[] }): T {
  if (options?.transfer?.length) throw new TypeError("structuredClone does not support transfer; leave it out to copy");
  return clone(value, new Map());
}
