const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} n negative when it is not known */
export const count = (n) => (n < 0 ? "–" : whole.format(n));

/** @param {number} n negative when it is not known */
export const offset = (n) => (n < 0 ? "–" : String(n));

/** @param {number} n */
export const brief = (n) => short.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export function bytes(n) {
  const units = ["B", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), units.length - 1);
  return `${Number((n / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** @param {number} ms */
export function duration(ms) {
  const s = Math.max(Math.round(ms / 1000), 0);
  if (s < 120) return `${s} s`;
  if (s < 7200) return `${Math.floor(s / 60)} min`;
  if (s < 172800) return `${Math.floor(s / 3600)} h`;
  return `${Math.floor(s / 86400)} days`;
}

/** @param {string} time in RFC 3339 */
export const instant = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });

/** @param {number} ns */
export function callTime(ns) {
  if (ns < 1e6) return `${brief(ns / 1e3)} µs`;
  return ns < 1e9 ? `${brief(ns / 1e6)} ms` : `${brief(ns / 1e9)} s`;
}

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
