import { z } from 'zod';
import type { Issue } from './error.ts';
import type { Json } from './json.ts';
import { limits } from './limits.ts';

/** One line that a `text` column, a header and a log can hold as it is. */
export function line(maxLength: number): z.ZodString {
  return z
    .string()
    .min(1)
    .max(maxLength)
    .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'Control characters are not allowed here');
}

/** The id of a record, or the host's own id for a tenant or user. */
export const id = line(200);

/** A name that its author chooses and code refers to. */
export const key = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,127}$/,
    'Use up to 128 letters, digits, "_", "-" or ".", starting with a letter or digit',
  );

export const pointer = z
  .string()
  .max(1000)
  .regex(/^(\/([^/~]|~[01])*)*$/, 'Use a JSON pointer, such as /items/0/id');

export const revision = z.int32().min(0);
export const timestamp = z.string().describe('ISO 8601');

/** Any JSON. It arrives parsed, so nothing is walked or copied. */
export const json = z.unknown() as z.ZodType<Json, unknown>;

export const issue = z.object({ path: z.string(), code: z.string(), message: z.string() });

export const done = z.object({ ok: z.literal(true) });

/** The fields of a request for one page. `cursor` is the `nextCursor` of the page before. */
export const paging = { limit: z.int().min(1).max(1000).default(100), cursor: id.optional() };

export interface ParseIssues {
  issues: { path: PropertyKey[]; code: string; message: string }[];
}

export function toIssues(error: ParseIssues, root: PropertyKey[] = []): Issue[] {
  return error.issues.slice(0, limits.issues).map(({ path, code, message }) => ({
    path: z.core.toDotPath([...root, ...path]),
    code,
    message,
  }));
}

export function describeIssues(issues: Issue[]): string {
  return issues.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join('; ');
}

export function page<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}
