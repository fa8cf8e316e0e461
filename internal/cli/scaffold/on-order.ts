import type { Record } from "hark";

interface Order {
  id: string;
  customer: string;
  total: number;
}

// Returning finishes the record. Throwing has it tried again.
export function onRecord(record: Record<Order>): void {
  const order = record.value;
  console.log(`order ${order.id}: ${order.customer} pays ${order.total.toFixed(2)}`);
}
