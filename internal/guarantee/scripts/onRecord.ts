import type { Record } from "hark";
import { ask } from "./ask";

export function onRecord(record: Record<string>): Promise<void> {
  return ask([record]);
}
