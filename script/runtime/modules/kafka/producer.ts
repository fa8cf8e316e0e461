export const { topic, close } = __harkLoad<typeof import("../../dirigible")>("./dirigible").producer;
