// Apart from the schemas, so that a background thread can check a host without loading zod.
export const LABEL = '[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?';
export const HOST = new RegExp(`^(?:(?:${LABEL}|\\{[\\w.-]+\\})\\.)+(?!\\d+$)${LABEL}$`);
