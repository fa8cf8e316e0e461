export const { configurations, env } = __harkLoad<typeof import("../../dirigible")>("./dirigible");
export { configurations as Configurations, env as Env };
