import { display, inspect } from "./inspect";

const directives: { [letter: string]: (value: unknown) => string } = {
  s: display,
  d: (value) => (typeof value === "bigint" ? inspect(value) : String(Number(value))),
  i: (value) => (typeof value === "bigint" ? inspect(value) : String(parseInt(String(value), 10))),
  f: (value) => String(parseFloat(String(value))),
  j: (value) => String(JSON.stringify(value)),
  o: (value) => inspect(value),
  O: (value) => inspect(value),
  c: () => "",
};

function format(values: unknown[]): string {
  const first = values[0];
  if (values.length === 1) return display(first);
  if (typeof first !== "string" || !first.includes("%")) return values.map(display).join(" ");
  const rest = values.slice(1);
  const filled = first.replace(/%([%sdifjoOc])/g, (directive: string, letter: string) => {
    if (letter === "%") return "%";
    return rest.length > 0 ? directives[letter](rest.shift()) : directive;
  });
  return [filled, ...rest.map(display)].join(" ");
}

const log = (...values: unknown[]): void => host.print(format(values), false);
const error = (...values: unknown[]): void => host.print(format(values), true);

const counts = new Map<string, number>();
const startTimes = new Map<string, number>();

export const console: Console = {
  log,
  info: log,
  debug: log,
  table: log,
  dir: (value) => log(inspect(value)),
  warn: error,
  error,
  trace: (...values) => error(`Trace: ${format(values)}\n${new Error().stack?.trimEnd()}`),
  assert(condition, ...values) {
    if (!condition) error(values.length > 0 ? `Assertion failed: ${format(values)}` : "Assertion failed");
  },
  count(label = "default") {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    log(`${label}: ${counts.get(label)}`);
  },
  time(label = "default") {
    startTimes.set(label, host.now());
  },
  timeEnd(label = "default") {
    log(`${label}: ${(host.now() - (startTimes.get(label) ?? NaN)).toFixed(3)}ms`);
    startTimes.delete(label);
  },
};
