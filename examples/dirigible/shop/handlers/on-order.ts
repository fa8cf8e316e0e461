import { configurations } from "sdk/core";
import { producer } from "sdk/kafka";
import { logging } from "sdk/log";

const logger = logging.getLogger("shop.orders");

// A listener from startListening gets the whole record, as JSON text.
export function onMessage(message: string): void {
  const record = JSON.parse(message) as { key: string; value: string };
  const order = JSON.parse(record.value) as { total: number };
  const invoice = { order: record.key, due: `${order.total.toFixed(2)} ${configurations.get("SHOP_CURRENCY", "USD")}` };

  console.log(`invoicing order ${record.key}`);
  void producer.topic("invoices", "{}").send(record.key, JSON.stringify(invoice));
}

export function onError(error: string): void {
  logger.error("an order failed: {}", error);
}
