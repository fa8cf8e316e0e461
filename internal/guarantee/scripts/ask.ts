import { PermanentError, UnavailableError, send } from "hark";

interface Verdict {
  outcome: "success" | "failure" | "permanent" | "unavailable";
  cause: string;
  waitMs: number;
  sendTo: string;
}

/** Shows the records to the test, and does what it answers. */
export async function ask(records: unknown[]): Promise<void> {
  const response = await fetch(String(process.env.CASE_URL), { method: "POST", body: JSON.stringify(records) });
  const verdict = (await response.json()) as Verdict;
  if (verdict.sendTo !== "") {
    void send(verdict.sendTo, { value: "sent" }); // not awaited: the record must wait all the same
  }
  switch (verdict.outcome) {
    case "failure":
      throw new Error(verdict.cause);
    case "permanent":
      throw new PermanentError(verdict.cause);
    case "unavailable":
      throw new UnavailableError(verdict.cause, { retryAfter: verdict.waitMs });
  }
}
