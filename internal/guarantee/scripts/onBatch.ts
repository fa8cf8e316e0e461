import type { Record } from "hark";
import { ask } from "./ask";

export function onBatch(records: Record<string>[]): Promise<void> {
  return ask(records);
}
