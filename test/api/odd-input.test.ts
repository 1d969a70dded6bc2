import { afterAll, expect, test } from 'vitest';
import type { Operation } from '../../sdk/contracts/operation.ts';
import { operations } from '../../sdk/contracts/operations.ts';
import { responseRequest } from '../../sdk/contracts/response-request.ts';
import { stringifyJson } from '../../sdk/index.ts';
import { publishAgent } from '../support/agents.ts';
import { startModelServer } from '../support/model-server.ts';
import { inputSchemaOf, sampleOf, type Schema } from '../support/samples.ts';
import { startTenon } from '../support/stack.ts';
import { computationOf, publishTool } from '../support/tools.ts';

const model = await startModelServer(({ prompt }) => ({ text: `You said ${prompt}` }));
const tenon = await startTenon(model.settings());
const { owner } = tenon;
afterAll(() => Promise.all([tenon.stop(), model.close()]));

/** What Postgres, a `like` pattern, a date or a plain object would choke on. None of it is an address. */
const ODD_TEXT = [
  'a\0b',
  'a\ud800',
  '%_\\\'"$1',
  '__proto__',
  'constructor',
  '0000-00-00',
  '0000-01-01T00:00:00Z',
];
const ODD_NUMBERS = [-1, 2 ** 31, 2 ** 53 - 1, 2n ** 70n];

/** Values of this schema that each have one odd part. */
function oddValues(schema: Schema, usual: unknown, fitting: Record<string, unknown>, depth = 0): unknown[] {
  const inside = (part: unknown, value?: unknown) =>
    depth < 4
      ? oddValues(part as Schema, value ?? sampleOf(part as Schema, fitting), fitting, depth + 1)
      : [];
  if (schema.enum ?? schema.const) return [];
  if (schema.anyOf ?? schema.oneOf)
    return (schema.anyOf ?? schema.oneOf)!.flatMap((option) => inside(option));
  if (schema.type === 'string') return ODD_TEXT;
  if (schema.type === 'integer' || schema.type === 'number') return ODD_NUMBERS;
  if (schema.type === 'array') return inside(schema.items ?? {}).map((item) => [item]);
  if (schema.type === 'boolean' || schema.type === 'null') return [];
  if (!schema.properties) return [null, ...ODD_TEXT.slice(0, 4).map((text) => ({ [text]: text }))];
  return Object.entries(schema.properties).flatMap(([name, property]) =>
    inside(property, Reflect.get(usual as object, name)).map((odd) => ({
      ...(usual as object),
      [name]: odd,
    })),
  );
}

const artifact = computationOf('export default (input) => input');
const agentId = await publishAgent(owner);
const turn = { model: agentId, input: 'Hello', tenant_id: 'acme' };
const { body: response } = await tenon.post('../v1/responses', turn);

/** Values that make a request right in every other way, in a tenant whose things no earlier operation has changed. */
async function fittingValues(tenantId: string) {
  const { implementationId, expectedRevision, tools } = await publishTool(owner, { tenantId, artifact });
  const { id: sessionId } = await tools.authoring.create({ tenantId, mode: 'external' });
  const names = { extensionKey: 'tools', resource: 'compute', email: 'someone@example.test' };
  return { ...names, tenantId, implementationId, expectedRevision, sessionId, agentId, artifact };
}

async function serverFaults(path: string, schema: Schema, fitting: Record<string, unknown>) {
  const named = Object.entries(fitting).filter(([name]) => name in schema.properties!);
  const usual = { ...(sampleOf(schema, fitting) as object), ...Object.fromEntries(named) };
  const faults = [];
  for (const body of oddValues(schema, usual, fitting)) {
    const { status } = await tenon.post(path, body);
    if (status === 500) faults.push(`${path} ${stringifyJson({ ...(body as object), artifact: undefined })}`);
  }
  return faults;
}

test('no odd value in any field of any operation is a fault of the server', async () => {
  const inConversation = {
    tenantId: 'acme',
    conversationId: response.conversation_id,
    responseId: response.id,
  };
  const faults = [];
  for (const [name, operation] of Object.entries<Operation>(operations)) {
    const { shape } = operation.input;
    const fitting =
      'implementationId' in shape || 'sessionId' in shape
        ? await fittingValues(name)
        : { ...inConversation, agentId, extensionKey: 'tools' };
    faults.push(...(await serverFaults(name, inputSchemaOf(operation), fitting)));
    // Otherwise later requests would go to the real provider.
    if (name === 'configure-provider') await owner.request('remove-provider', {});
  }
  expect(faults).toEqual([]);
});

test('nor in a turn', async () => {
  const fitting = { ...turn, model: await publishAgent(owner) };
  expect(await serverFaults('../v1/responses', inputSchemaOf({ input: responseRequest }), fitting)).toEqual(
    [],
  );
});
