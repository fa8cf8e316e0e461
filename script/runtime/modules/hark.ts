// This folder has a file for each module that a script can import. Being bundled
// with the script, they make the import of a name that does not exist a compile error.

import type { Formats, Message } from "hark";

export const { PermanentError, UnavailableError } = __harkLoad<typeof import("../errors")>("./errors");

export function send(topic: string, message: Message, formats?: Formats): Promise<void> {
  return __harkLoad<typeof import("../send")>("./send").sendWith("", topic, message, formats);
}
