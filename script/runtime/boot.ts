// The one file that every engine instance runs. The others run when a script
// first touches what they define, which keeps an instance small.

type Errors = typeof import("./errors");
type Loop = typeof import("./loop");

const loaded: { [name: string]: object } = {};

function load<Exports>(name: string): Exports {
  return (loaded[name] ??= run(name)) as Exports;
}

function run(name: string): object {
  const module = { exports: {} };
  host.module(name)(host, module, load);
  return { ...module.exports }; // they are getters, which would triple the cost of each call
}

function defineGlobal(name: string, value: unknown): void {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

const globals: { [file: string]: string[] } = {
  "./clone": ["structuredClone"],
  "./console": ["console"],
  "./crypto": ["crypto"],
  "./encoding": ["TextEncoder", "TextDecoder", "atob", "btoa"],
  "./errors": ["DOMException"],
  "./events": ["AbortController", "AbortSignal", "Event", "EventTarget"],
  "./fetch": ["fetch", "Request", "Response"],
  "./headers": ["Headers"],
  "./loop": ["setTimeout", "setInterval", "clearTimeout", "clearInterval", "queueMicrotask"],
  "./process": ["process", "performance"],
  "./url": ["URL", "URLSearchParams"],
};
for (const [file, names] of Object.entries(globals)) {
  for (const name of names) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get(): unknown {
        const value = load<{ [name: string]: unknown }>(file)[name];
        defineGlobal(name, value);
        return value;
      },
      set: (value: unknown): void => defineGlobal(name, value),
    });
  }
}
defineGlobal("self", globalThis);
defineGlobal("global", globalThis);

// Any integer in a record may be a bigint, so JSON.stringify writes its digits
// where it would throw. A replacer still gets the bigint itself.
type Replacer = (this: { [key: string]: unknown }, key: string, value: unknown) => unknown;
const digits = (n: bigint): object => JSON.rawJSON(n.toString());
const stringify = JSON.stringify;
Object.defineProperty(BigInt.prototype, "toJSON", {
  value(this: bigint): object {
    return digits(this);
  },
  writable: true,
  configurable: true,
});
JSON.stringify = (value: unknown, replacer?: Replacer | (string | number)[] | null, space?: string | number): string => {
  if (!replacer && !space) return host.quickJson(value) ?? stringify(value);
  if (typeof replacer !== "function") return stringify(value, replacer, space);
  const seeingBigInts: Replacer = function (key, member) {
    const replaced = replacer.call(this, key, JSON.isRawJSON(member) ? this[key] : member);
    return typeof replaced === "bigint" ? digits(replaced) : replaced;
  };
  return stringify(value, seeingBigInts, space);
};

const parse = JSON.parse;
JSON.parse = (text: string, reviver?: Replacer): unknown => (reviver ? parse(text, reviver) : (host.quickParse(text) ?? parse(text)));

// The engine has no locales, and would ignore a language or a time zone.
for (const [prototype, names] of [
  [Date.prototype, ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]],
  [Number.prototype, ["toLocaleString"]],
] as const) {
  for (const name of names) {
    const plain = Reflect.get(prototype, name) as () => string;
    Object.defineProperty(prototype, name, {
      value(this: unknown, locales?: unknown, options?: unknown): string {
        if (locales || options) throw new TypeError(`${name} has no locales or options here; use toISOString, toFixed or a package such as date-fns`);
        return plain.call(this);
      },
      writable: true,
      configurable: true,
    });
  }
}

function start(main: Main): Promise<void> {
  return main(load, (exports) => {
    // A CommonJS handler may reach its neighbours through `this`.
    const handler = (name: string): unknown => {
      const f = exports[name];
      if (typeof f !== "function") return null;
      // Calling one runs none of its body, so each record would be finished unread.
      if (Reflect.get(f, Symbol.toStringTag)?.endsWith("GeneratorFunction")) throw new TypeError(`${name} is a generator; remove the *`);
      return exports.default ? f.bind(exports.default) : f;
    };
    const names = Object.keys(exports).filter((name) => name !== "default" || typeof exports.default === "function");
    host.exported(names.join(", "), ["onRecord", "onBatch", "onMessage"].map(handler), handler("onError"));
  });
}

/** Makes reading a key that is not text throw, until the script replaces it. */
function refuseKeys(refusals: [record: object, error: Error][]): void {
  for (const [record, error] of refusals) {
    Object.defineProperty(record, "key", {
      get(): never {
        throw Object.assign(error, { stack: new Error().stack });
      },
      set(value: unknown): void {
        Object.defineProperty(record, "key", { value, writable: true });
      },
    });
  }
}

host.ready(
  start,
  (id, error, value) => load<Loop>("./loop").settle(id, error, value),
  () => load<Loop>("./loop").forget(),
  (message, kind, waitMs) => load<Errors>("./errors").makeError(message, kind, waitMs),
  (thrown) => load<Errors>("./errors").describe(thrown),
  refuseKeys,
);
