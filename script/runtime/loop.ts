// The script's half of the event loop: what to do when Go says that a timer is
// due or an operation has ended. The other half is loop.go.

/** A promise's own functions, or a timer's callback. */
type Waiter = { resolve(value: unknown): void; reject?(error: Error): void };

const waiting = new Map<number, Waiter>();
let lastId = 0;

export function settle(id: number, error: Error | null, value: unknown): void {
  const waiter = waiting.get(id);
  waiting.delete(id);
  if (error) waiter?.reject?.(error);
  else waiter?.resolve(value);
}

/** Drops the timers that a call did not wait for. */
export function forget(): void {
  waiting.clear();
}

/** Runs a send or a fetch. */
export function operation<T>(begin: (id: number) => void): Promise<T> {
  const waiter = Promise.withResolvers<T>();
  try {
    const id = ++lastId;
    begin(id);
    waiting.set(id, waiter);
  } catch (error) {
    waiter.reject(error);
  }
  return waiter.promise;
}

class Timeout {
  readonly #id = ++lastId;
  #holdsCall = true;

  constructor(callback: (...args: unknown[]) => void, delay: unknown, args: unknown[], repeats: boolean) {
    if (typeof callback !== "function") throw new TypeError("a timer needs a function to call");
    const ms = Math.min(Math.max(Number(delay) || 0, repeats ? 1 : 0), 2 ** 31);
    const schedule = (): void => {
      host.setTimer(this.#id, ms, this.#holdsCall);
      waiting.set(this.#id, { resolve });
    };
    const resolve = (): void => {
      if (repeats) schedule(); // first, so that the callback can clear it
      callback(...args);
    };
    schedule();
  }

  ref(): this {
    host.holdTimer(this.#id, (this.#holdsCall = true));
    return this;
  }

  unref(): this {
    host.holdTimer(this.#id, (this.#holdsCall = false));
    return this;
  }

  [Symbol.toPrimitive](): number {
    return this.#id;
  }
}

export function setTimeout(callback: (...args: unknown[]) => void, delay?: number, ...args: unknown[]): Timeout {
  return new Timeout(callback, delay, args, false);
}

export function setInterval(callback: (...args: unknown[]) => void, delay?: number, ...args: unknown[]): Timeout {
  return new Timeout(callback, delay, args, true);
}

export function clearTimeout(timer?: Timeout | number | null): void {
  const id = Number(timer);
  if (host.clearTimer(id)) waiting.delete(id);
}

export const clearInterval = clearTimeout;

export function queueMicrotask(callback: () => void): void {
  if (typeof callback !== "function") throw new TypeError("queueMicrotask needs a function to call");
  void Promise.resolve().then(() => void callback());
}
