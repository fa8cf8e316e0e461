import { PermanentError, type Record } from "hark";

interface Order {
  id: string;
  placedAt: string;
  city: string;
  items: { product: string; quantity: number }[];
  /** A decimal arrives as text, so that no digit is lost. */
  total: string;
  coupon: string | null;
}

export function onRecord({ value: order }: Record<Order>): void {
  if (order.items.length === 0) {
    throw new PermanentError("the order has no items"); // straight to orders-dlq
  }
  const items = order.items.map((item) => `${item.quantity} ${item.product}`).join(", ");
  const coupon = order.coupon === null ? "" : ` with ${order.coupon}`;
  console.log(`order ${order.id} ${order.total.padStart(7)} EUR  ${items} to ${order.city}${coupon}`);
}
