import { z } from 'zod';
import type { Operation } from '../../sdk/contracts/operation.ts';

export type Schema = z.core.JSONSchema.JSONSchema;

export const inputSchemaOf = ({ input }: Pick<Operation, 'input'>) =>
  z.toJSONSchema(input, { io: 'input' }) as Schema;

/** A small value of this schema. A field named in `fitting` gets that value; other required ones are made up. */
export function sampleOf(schema: Schema, fitting: Record<string, unknown>): unknown {
  if (schema.enum ?? schema.const) return schema.enum?.[0] ?? schema.const;
  if (schema.anyOf) return sampleOf(schema.anyOf[0], fitting);
  if (schema.type !== 'object')
    return { string: 'a', integer: 1, number: 1, boolean: true, array: [] }[String(schema.type)];
  const names = Object.keys(schema.properties ?? {}).filter(
    (name) => schema.required?.includes(name) || name === 'artifact',
  );
  return Object.fromEntries(
    names.map((name) => [name, fitting[name] ?? sampleOf(schema.properties![name] as Schema, fitting)]),
  );
}
