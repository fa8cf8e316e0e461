import type { Record } from "hark";
import { type Order, weigh } from "./weigh.mjs";

const lastOffset = Number(process.env.BENCH_RECORDS) / Number(process.env.BENCH_PARTITIONS) - 1;
let count = 0;
let sum = 0;

export function onRecord(record: Record<Order>): Promise<void> | undefined {
  count++;
  sum += weigh(record.value);
  if (record.offset !== lastOffset) return;

  // Each engine instance has its own sums, and there are no more instances than
  // partitions. If a partition's last call never returns its instance, all report.
  console.log(`saw ${count} ${sum}`);
  return new Promise((resolve) => setTimeout(resolve, 3_600_000));
}
