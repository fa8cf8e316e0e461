import type { Record } from "hark";

export function onRecord(record: Record<string>): void {
  console.log(record.key);
  if (record.key === process.env.POISON) {
    throw new Error("poison");
  }
}
