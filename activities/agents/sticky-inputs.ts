import type { Action } from '../../sdk/contracts/agent.ts';
import type { Json } from '../../sdk/contracts/json.ts';
import { isRecord } from './fields.ts';
import { propertiesOf, type OfferedTool } from './offered-tool.ts';
import type { Inputs, Memory } from './types.ts';

export const isCleared = (value: unknown): boolean =>
  value === null || (Array.isArray(value) && value.length === 0);

/** The inputs that may have a value before the model gives one. */
export function carriedInputs({ stickyInputs = [], hostSearch }: Action): string[] {
  return [...stickyInputs, ...(hostSearch?.controls.map(({ input }) => input) ?? [])];
}

export function pick(inputs: Inputs, names: string[] = []): Inputs {
  return Object.fromEntries(Object.entries(inputs).filter(([name]) => names.includes(name)));
}

/** The model's arguments, laid over the values that the conversation and the host's page carry. */
export function withCarriedInputs({ name, policy }: OfferedTool, input: Json, memory: Memory): Json {
  const carried = carriedInputs(policy);
  if (carried.length === 0 || !isRecord<Json>(input)) return input;
  const merged = {
    ...pick(memory.sticky[name] ?? {}, policy.stickyInputs),
    ...memory.turn.baseline[name],
    ...input,
  };
  return Object.fromEntries(
    Object.entries(merged).filter(([key, value]) => !(carried.includes(key) && isCleared(value))),
  );
}

/** Lets the model leave a carried input out to keep it, or send null to clear it. */
export function schemaForModel(tool: OfferedTool): Record<string, unknown> {
  const { inputSchema } = tool;
  const carried = carriedInputs(tool.policy);
  if (carried.length === 0) return inputSchema;
  const properties = Object.entries(propertiesOf(tool)).map(([name, schema]) => {
    if (!carried.includes(name)) return [name, schema];
    const description = 'Leave this out to keep its current value, if it has one. Null clears it.';
    return [name, { anyOf: [schema, { type: 'null' }], description }];
  });
  const required = ((inputSchema.required ?? []) as string[]).filter((name) => !carried.includes(name));
  return { ...inputSchema, properties: Object.fromEntries(properties), required };
}
