import type { Record } from "hark";

/** Prints each value as TypeScript source, for the compiler to check against the generated types. */
export function onRecord(record: Record): void {
  console.log(literal(record.value));
}

function literal(value: unknown): string {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "string") return JSON.stringify(value);
  if (value instanceof Uint8Array) return `Uint8Array.of(${value.join(",")})`;
  if (Array.isArray(value)) return `[${value.map(literal).join(",")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const members = Object.entries(value).map(([name, member]) => `${JSON.stringify(name)}:${literal(member)}`);
  return `{${members.join(",")}}`;
}
