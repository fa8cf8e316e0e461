export const { topic } = __harkLoad<typeof import("../../dirigible")>("./dirigible").consumer;
