export const { client } = __harkLoad<typeof import("../../dirigible")>("./dirigible");
export { client as HttpClient };
