import { send, type Record } from "hark";

// Some records wait, some send, some fail once, and some always fail.
export async function onRecord(record: Record<{ id: number }>): Promise<void> {
  const id = record.value?.id ?? 0;
  if (id % 50 === 0) await new Promise<void>((resolve) => setTimeout(() => resolve(), 20));
  if (id % 20 === 1) await send(process.env.RESULTS ?? "", { key: record.key, value: { id } });
  if (id % 5000 === 2 || (id % 500 === 3 && record.attempt === 1)) throw new Error("a planned failure");
}
