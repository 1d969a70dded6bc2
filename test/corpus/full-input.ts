import RandExp from 'randexp';
import { typesOf, type JsonSchema } from '../../sdk/contracts/json-schema.ts';

const byFormat: Record<string, string> = {
  date: '2024-02-29',
  'date-time': '2024-02-29T23:59:59+01:00',
  email: 'a+b@example.com',
  uri: 'https://example.com/a?b=c&d=e',
  url: 'https://example.com/a?b=c&d=e',
  uuid: '123e4567-e89b-42d3-a456-426614174000',
  byte: 'AAEC/w==',
};

function text({ description = '', format = '', minLength = 0, maxLength }: JsonSchema) {
  const pattern = /Pattern: (.*)$/.exec(description)?.[1];
  if (!pattern) return byFormat[format] ?? 'a b&c=é+d'.padEnd(minLength, 'x').slice(0, maxLength);
  const generator = new RandExp(pattern);
  generator.defaultRange.subtract(32, 47);
  generator.max = minLength;
  generator.randInt = (from, to) => (to - from === minLength ? Math.max(from, minLength) : from);
  return generator.gen();
}

/** Whether the schema says enough for a value to be made up from it alone. */
function isSpelledOut(schema: JsonSchema): boolean {
  if (schema.anyOf) return schema.anyOf.some(isSpelledOut);
  if (schema.items) return isSpelledOut(schema.items);
  if (!typesOf(schema).includes('object')) return schema.type !== undefined;
  const { properties, required = [] } = schema;
  return !!properties && required.every((name) => name in properties && isSpelledOut(properties[name]!));
}

/** Every field that a tool's own schema spells out, filled in as a model might, with no look at the API's file. */
export function fullInput(schema: JsonSchema): unknown {
  const [type] = typesOf(schema);
  if (schema.enum) return schema.enum.findLast((value) => value !== null);
  const named = /One of \d+ values, such as (\[.*?\])\./.exec(schema.description ?? '');
  if (named) return JSON.parse(named[1]!)[0];
  if (schema.anyOf) {
    const option = fullInput(schema.anyOf.find(isSpelledOut) ?? schema.anyOf[0]!);
    return schema.properties
      ? { ...(fullInput({ ...schema, anyOf: undefined }) as object), ...(option as object) }
      : option;
  }
  if (type === 'object') {
    const fields = Object.entries(schema.properties ?? {}).filter(
      ([name, field]) => isSpelledOut(field) || schema.required?.includes(name),
    );
    return Object.fromEntries(
      fields.map(([name, field]) => [
        name,
        name === 'contentType' && !field.enum ? 'text/plain' : fullInput(field),
      ]),
    );
  }
  if (type === 'array') return Array.from({ length: schema.minItems ?? 1 }, () => fullInput(schema.items!));
  if (type === 'integer' || type === 'number') {
    const step = Number(/A multiple of (\d+)/.exec(schema.description ?? '')?.[1] ?? 2);
    return Math.min(Math.max(step, Number(schema.minimum ?? 2)), Number(schema.maximum ?? Infinity));
  }
  return type === 'boolean' ? true : text(schema);
}
