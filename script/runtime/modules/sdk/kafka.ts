export const { consumer, producer } = __harkLoad<typeof import("../../dirigible")>("./dirigible");
export { consumer as Consumer, producer as Producer };
