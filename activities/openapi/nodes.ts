/** An object in a description. Real files break the specification everywhere, so no field's type is assumed. */
export type Node = Record<string, unknown>;

/** Why one operation cannot become a tool. The others still do. */
export class Unconvertible extends Error {}

export function isNode(value: unknown): value is Node {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function nodeOf(value: unknown): Node {
  return isNode(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** YAML reads an unquoted `2024` or `true` as something other than the text that its author meant. */
export function textOf(value: unknown): string {
  return value === undefined || typeof value === 'object' ? '' : String(value);
}

export function isTrue(value: unknown): boolean {
  return value === true || value === 'true';
}

export function numberOf(value: unknown): number | bigint | undefined {
  if (typeof value === 'bigint') return value;
  const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}
