import { ask } from "./ask";

export function onMessage(text: string): Promise<void> {
  return ask([JSON.parse(text)]);
}
