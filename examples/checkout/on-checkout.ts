import { PermanentError, UnavailableError, send, type Record } from "hark";
import { z } from "zod";

const Checkout = z.object({
  id: z.string().min(1),
  cents: z.number().int().positive(),
  currency: z.enum(["EUR", "NOK"]),
});

const Charge = z.object({ status: z.enum(["paid", "declined"]) });

const charges = new URL("/charges", process.env.PAYMENTS_URL ?? "http://127.0.0.1:8081");

export async function onRecord(record: Record): Promise<void> {
  const checkout = Checkout.safeParse(record.value);
  if (!checkout.success) {
    const fields = checkout.error.issues.map((issue) => issue.path.join(".") || "the value");
    throw new PermanentError(`not a valid checkout: see ${fields.join(", ")}`);
  }
  const { id } = checkout.data;

  // A record can run again after a crash, so the service must be able to tell a repeat.
  const response = await fetch(charges, {
    method: "POST",
    headers: { "Content-Type": "application/json", "Idempotency-Key": id },
    body: JSON.stringify(checkout.data),
  });
  if (response.status === 429 || response.status >= 502) {
    throw new UnavailableError(`the payment service answered ${response.status}`);
  }
  if (!response.ok) {
    throw new Error(`the payment service answered ${response.status}`);
  }

  const { status } = Charge.parse(await response.json());
  await send("payments", { key: record.key, value: { checkout: id, status } });
  console.log(`checkout ${id}: ${status}`);
}
