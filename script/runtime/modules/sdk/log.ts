export const { logging } = __harkLoad<typeof import("../../dirigible")>("./dirigible");
export { logging as Logging };
