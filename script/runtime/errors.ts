// Errors that say what a failure means for the record, and their way to and from Go.

import { inspect } from "./inspect";

/** As in Go's package failure. */
enum Kind {
  Attempt,
  Permanent,
  Undecodable,
  Unavailable,
}

export class PermanentError extends Error {}
PermanentError.prototype.name = "PermanentError";

export class UnavailableError extends Error {
  readonly retryAfter: number | undefined;

  constructor(message?: string, options?: ErrorOptions & { retryAfter?: number }) {
    super(message, options);
    this.retryAfter = options?.retryAfter;
  }
}
UnavailableError.prototype.name = "UnavailableError";

class UndecodableError extends Error {}
UndecodableError.prototype.name = "UndecodableError";

export class DOMException extends Error {
  constructor(message = "", name = "Error") {
    super(message);
    Object.defineProperty(this, "name", { value: name, configurable: true });
  }
}

export function makeError(message: string, kind: Kind, waitMs: number): Error {
  switch (kind) {
    case Kind.Attempt:
      return new Error(message);
    case Kind.Permanent:
      return new PermanentError(message);
    case Kind.Undecodable:
      return new UndecodableError(message);
    case Kind.Unavailable:
      return new UnavailableError(message, { retryAfter: waitMs || undefined });
  }
}

/** The thrown value and its causes, outermost first. */
function chainOf(thrown: unknown): unknown[] {
  const chain = [thrown];
  while (thrown instanceof Error && thrown.cause !== undefined && !chain.includes(thrown.cause) && chain.length < 16) {
    chain.push((thrown = thrown.cause));
  }
  return chain;
}

/** The outermost verdict counts, so adding context to an error keeps its meaning. */
function verdictOf(chain: unknown[]): [kind: Kind, waitMs: number] {
  for (const error of chain) {
    if (error instanceof PermanentError) return [Kind.Permanent, 0];
    if (error instanceof UndecodableError) return [Kind.Undecodable, 0];
    if (error instanceof UnavailableError) {
      const waitMs = Number(error.retryAfter);
      return [Kind.Unavailable, waitMs > 0 ? Math.min(waitMs, 2 ** 31) : 0];
    }
  }
  return [Kind.Attempt, 0];
}

export function describe(thrown: unknown): Description {
  const chain = chainOf(thrown);
  const messages = chain.map((e) => (e instanceof Error ? String(e.message) : typeof e === "string" ? e : inspect(e)));
  const message = messages.filter((m, i) => m !== "" && !messages[i - 1]?.includes(m)).join(": ");
  if (!(thrown instanceof Error)) return [message || "the script threw an empty string", message, "", Kind.Attempt, 0];

  const trace = host.locate(String(thrown.stack ?? ""));
  // The first frame in the script's own files, rather than in a package.
  const place = /([^\s(]+:\d+:\d+)\)?$/m.exec(trace.replace(/^.*node_modules\/.*$/gm, ""))?.[1];
  const summary = `${thrown.name}${message && ": "}${message}${place ? ` (${place})` : ""}`;
  return [summary, message || String(thrown.name), trace, ...verdictOf(chain)];
}
