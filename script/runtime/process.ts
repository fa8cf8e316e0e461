export const process = { env: host.environment() };

export const performance = { now: (): number => host.now() };
