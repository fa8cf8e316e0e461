import type { Record } from "hark";
import { type Order, weigh } from "./weigh.mjs";

export let kept: unknown;

/** Now and then it takes each path that could leak: keeping, a cycle, JSON, a promise. */
export function onRecord(record: Record<Order>): Promise<void> | undefined {
  weigh(record.value);
  if (record.offset % 100 !== 99) return;
  kept = Object.assign(record, { [JSON.stringify(record)]: record });
  if (record.offset % 1000 === 999) console.log("saw 1000 0");
  return Promise.resolve();
}
