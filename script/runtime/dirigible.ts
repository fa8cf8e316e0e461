// Eclipse Dirigible's SDK. The files in modules/ give it its import paths.

import type { Configuration } from "sdk/kafka";
import type { Options, Reply } from "sdk/http";
import type { Logger } from "sdk/log";
import { textOf } from "./encoding";
import { display } from "./inspect";
import { type Pair, pairUp } from "./pairs";
import { sendWith } from "./send";

declare const require: Load;

function configText(config: Configuration): string {
  if (config === undefined || config === null) return "";
  return typeof config === "string" ? config : JSON.stringify(config);
}

function needText(what: string, value: unknown): string {
  if (typeof value !== "string" || value === "") throw new TypeError(`${what} must be a string that is not empty`);
  return value;
}

export const consumer: typeof import("sdk/kafka").consumer = {
  topic: (name, config) => ({
    startListening: (handler, timeoutMs) =>
      host.startListening(needText("the topic", name), needText("the handler's path", handler), Number(timeoutMs) || 0, configText(config)),
    stopListening: () => host.stopListening(needText("the topic", name), configText(config)),
  }),
};

export const producer: typeof import("sdk/kafka").producer = {
  topic: (name, config) => ({ send: (key, value) => sendWith(configText(config), name, { key, value }) }),
  close: (config) => host.closeProducer(configText(config)),
};

export const logging = {
  getLogger(name: string): Logger {
    // The levels are those of Go's log/slog. As in SLF4J, each {} takes an argument.
    const at = (level: number): Logger["info"] => (message, ...rest) => {
      const filled = display(message).replaceAll("{}", () => (rest.length > 0 ? display(rest.shift()) : "{}"));
      host.log(level, String(name), [filled, ...rest.map(display)].join(" "));
    };
    return { trace: at(-8), debug: at(-4), info: at(0), warn: at(4), error: at(8) };
  },
};

export const env = {
  get: (name: string): string | undefined => (Object.hasOwn(process.env, name) ? process.env[name] : undefined),
};

export const configurations = {
  get: (key: string, fallback?: string): string | undefined => host.configuration(String(key)) ?? env.get(key) ?? fallback,
};

function pairsOf(list: Options["params"] = []): Pair[] {
  return Array.isArray(list) ? list.map(({ name, value }) => [name, value]) : Object.entries(list);
}

function request(method: string, address: string, options: Options = {}): Reply {
  const { Request, toHost } = require<typeof import("./fetch")>("./fetch");
  const url = new URL(address);
  const params = new URLSearchParams(pairsOf(options.params));
  let body: BodyInit | undefined = options.text ?? (options.data && Uint8Array.from(options.data));
  if (params.size > 0 && body === undefined && method !== "GET" && method !== "DELETE") body = params;
  else if (params.size > 0) url.search += (url.search && "&") + params;

  const headers = new Headers(pairsOf(options.headers));
  if (options.contentType) headers.set("content-type", options.contentType);
  const [statusCode, statusMessage, , , replyHeaders, data] = host.fetchNow(toHost(new Request(url.href, { method, headers, body })));
  const text = textOf(data);
  return { statusCode, statusMessage, text, data, headers: pairUp(replyHeaders).map(([name, value]) => ({ name, value })) };
}

export const client: typeof import("sdk/http").client = {
  get: (url, options) => request("GET", url, options),
  post: (url, options) => request("POST", url, options),
  put: (url, options) => request("PUT", url, options),
  patch: (url, options) => request("PATCH", url, options),
  delete: (url, options) => request("DELETE", url, options),
};
