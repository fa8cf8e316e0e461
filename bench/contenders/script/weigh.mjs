// The work that Hark and kafkajs both do for each order. It is JavaScript so that
// Node runs the same file. row_4_script.go has the same sums.

/**
 * @typedef {{ sku: string, quantity: number, price: number }} Line
 * @typedef {{ id: string, customer: { id: number, name: string }, status: string, total: number,
 *   createdAt: number, lines: Line[], note: string | null }} Order
 */

/** @param {Order} order */
function few(order) {
  return order.status === "PAID" ? order.total + order.customer.id : order.id.length;
}

/** @param {Order} order */
function every(order) {
  const { id, customer, status, total, createdAt, lines, note } = order;
  let sum = id.length + customer.id + customer.name.length + status.length + total + (createdAt % 1000) + (note?.length ?? 0);
  for (const line of lines) sum += line.sku.length + line.quantity * line.price * 4;
  return sum;
}

export const weigh = process.env.BENCH_FIELDS === "every" ? every : few;
