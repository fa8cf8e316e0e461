import type { Record } from "hark";

interface Event {
  id: number;
}

// One record in so many is slow, and as many are flaky. A tenth as many never succeed.
const rarity: number = Number(process.env.RARITY);
const name: string = process.env.PROCESS ?? "";

function note(outcome: string, record: Record<Event>, id: number, began: number): void {
  console.log(`${outcome} ${name} ${record.topic} ${record.partition} ${record.offset} ${id} ${began} ${Date.now()}`);
}

export async function onRecord(record: Record<Event>): Promise<void> {
  const began = Date.now();
  const id = record.value?.id ?? 0;
  const luck = Math.random() * rarity;
  if (luck < 1) {
    const longest = luck < 0.05 ? 1000 : 40;
    await new Promise<void>((resolve) => setTimeout(() => resolve(), Math.random() * longest));
  }
  if (id % (10 * rarity) === 0 || (luck > rarity - 1 && record.attempt === 1)) {
    note("failed", record, id, began);
    throw new Error("a planned failure");
  }
  note("finished", record, id, began);
}
