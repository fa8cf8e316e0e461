import { send, type Record } from "hark";

interface Order {
  id: string;
  currency: string;
  /** Where to report the order: a URL and a topic. */
  report?: { url: string; topic: string };
}

function rateOf(currency: string): number {
  if (currency !== "EUR") throw new Error(`no exchange rate for ${currency}`);
  return 1;
}

export async function onRecord({ value: order, replayed, offset }: Record<Order>): Promise<void> {
  if (replayed) {
    console.log("replayed", order.id, "from", offset);
    return;
  }
  const rate = rateOf(order.currency);
  if (order.report) {
    await fetch(order.report.url);
    await send(order.report.topic, { value: String(rate) });
  }
}
