import { REDACTED } from '../../activities/gateway/secret-set.ts';
import type { Artifact } from '../../sdk/contracts/artifact.ts';
import { typesOf, type JsonSchema } from '../../sdk/contracts/json-schema.ts';
import type { Json } from '../../sdk/contracts/json.ts';

type OfferedSchema = JsonSchema & { patternProperties?: Record<string, JsonSchema> };

const REDACTED_NAME = REDACTED.replace(/[[\]]/g, '\\$&');

/** A run learns secrets from its setup and from its requests. With neither, only strings are ever redacted. */
export function mayKnowSecrets({ network, setupSchema = [] }: Artifact): boolean {
  return !!network?.allowedHosts.length || setupSchema.some((field) => 'hosts' in field);
}

const mayHoldText = (value: Json | undefined): boolean =>
  typeof value === 'string' || (typeof value === 'object' && value !== null);

/** A secret may also be a number, or part of a field's name. */
function allowingSecrets({ required: _required, ...rules }: JsonSchema): OfferedSchema {
  const isOpen = (rules.additionalProperties ?? true) === true;
  const schema = isOpen ? rules : { ...rules, patternProperties: { [REDACTED_NAME]: {} } };
  if (!typesOf(schema).some((type) => type === 'number' || type === 'integer')) return schema;
  const { title, description, ...number } = schema;
  return { title, description, anyOf: [number, { type: 'string', const: REDACTED }] };
}

/**
 * A schema that every output of a successful run fits. Tenon does not check `format`, and redacts after it has
 * checked the rest. A client checks what it gets, and would report a call that worked as a failure.
 */
export function afterRedaction(full: JsonSchema, knowsSecrets: boolean): OfferedSchema {
  const { format: _format, minLength: _shortest, maxLength: _longest, ...rules } = full;
  const { properties, items, anyOf, additionalProperties: others } = rules;
  const inner = (part: JsonSchema): OfferedSchema => afterRedaction(part, knowsSecrets);
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, inner(field)]);
  const schema = {
    ...rules,
    enum: rules.enum?.some(mayHoldText) ? undefined : rules.enum,
    const: mayHoldText(rules.const) ? undefined : rules.const,
    properties: properties && Object.fromEntries(fields),
    items: items && inner(items),
    anyOf: anyOf?.map(inner),
    additionalProperties: typeof others === 'object' ? inner(others) : others,
  };
  return knowsSecrets ? allowingSecrets(schema) : schema;
}
