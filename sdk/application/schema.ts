import type { ParseIssues } from '../contracts/values.ts';

/** What a tool needs of a zod schema. It names none of zod's types, since those differ between your zod and the SDK's. */
export interface ToolSchema<Input = unknown, Output = unknown> {
  _zod: { input: Input; output: Output };
  toJSONSchema(options: { io?: 'input'; unrepresentable?: 'any' }): object;
  safeParseAsync(
    value: unknown,
  ): Promise<{ success: true; data: unknown } | { success: false; error: ParseIssues }>;
}

export type InputOf<Schema extends ToolSchema> = Schema['_zod']['input'];
export type OutputOf<Schema extends ToolSchema> = Schema['_zod']['output'];
