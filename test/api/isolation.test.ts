import { sql } from 'kysely';
import { afterAll, expect, test } from 'vitest';
import { mintToken } from '../../activities/accounts/tokens.ts';
import { rolesOf, type CallerKind, type Operation } from '../../sdk/contracts/operation.ts';
import { operations } from '../../sdk/contracts/operations.ts';
import { stringifyJson } from '../../sdk/index.ts';
import { publishAgent, userToken } from '../support/agents.ts';
import { startModelServer } from '../support/model-server.ts';
import { inputSchemaOf, sampleOf } from '../support/samples.ts';
import { startTenon } from '../support/stack.ts';
import { computationOf, everyCapability, publishTool } from '../support/tools.ts';

const VICTIM = 'victim-marker';
const model = await startModelServer(() => ({ text: `Hello, ${VICTIM}` }));
const tenon = await startTenon(model.settings());
const { owner, services, accountId } = tenon;
const { db } = services;
afterAll(() => Promise.all([tenon.stop(), model.close()]));

const artifact = computationOf('export default () => 1', { metadata: { name: VICTIM } });
const { implementationId, expectedRevision, tools } = await publishTool(owner, {
  tenantId: VICTIM,
  artifact,
});
const session = await tools.authoring.create({ tenantId: VICTIM, mode: 'external', documentation: [VICTIM] });
const { executionId } = await tools.run({ tenantId: VICTIM, implementationId, idempotencyKey: 'k' });
const key = await owner.issueKey({ tenantId: VICTIM, role: 'manage', name: VICTIM });
const agentId = await publishAgent(owner);
const body = JSON.stringify({ model: agentId, input: VICTIM });
const headers = { 'content-type': 'application/json' };
const browser = tenon.client(await userToken(owner, { tenantId: VICTIM }));
const response = await (await browser.send('/v1/responses', { method: 'POST', headers, body })).json();

/** What each field could name of the victim's. */
const targets: Record<string, string[]> = {
  implementationId: [implementationId],
  sessionId: [session.id],
  conversationId: [response.conversation_id],
  responseId: [response.id],
  id: [key.id, executionId, response.id, response.conversation_id],
};

/** Values that make a request right in every other way. Any other required field is made from its schema. */
const fitting: Record<string, unknown> = {
  extensionKey: 'tools',
  expectedRevision,
  agentId,
  artifact: computationOf('export default () => 2'),
  resource: 'compute',
  email: 'someone@example.test',
};

async function createToken(kind: CallerKind, inAccount = accountId) {
  const tenantId = kind === 'account-key' ? null : 'intruder';
  return (await mintToken(db, { kind, accountId: inAccount, tenantId })).token;
}

await owner.tenants.save({ tenantId: 'intruder' });
await db.insertInto('accounts').values({ id: 'acc_other', name: 'Other' }).execute();
const otherAccount = await createToken('account-key', 'acc_other');
await tenon.client(otherAccount).define({ key: 'tools', capabilities: everyCapability });
const intruders: [string, CallerKind, string][] = [
  ["another tenant's key", 'manage-key', await createToken('manage-key')],
  ["another tenant's user", 'user-token', await userToken(owner, { tenantId: 'intruder' })],
  ["another account's key", 'account-key', otherAccount],
];

const table = Object.entries<Operation>(operations);
const mayCall = (kind: CallerKind, { role }: Operation) =>
  (rolesOf[kind] as readonly string[]).includes(role);

async function victimRows() {
  const rows = [];
  for (const { name } of await db.introspection.getTables()) {
    const found = await sql<{ text: string }>`select r::text as text from ${sql.table(name)} r`.execute(db);
    rows.push(...found.rows.map(({ text }) => `${name} ${text}`));
  }
  return rows.filter((row) => [VICTIM, ...Object.values(targets).flat()].some((mark) => row.includes(mark)));
}

test.each(['manage-key', 'execute-key', 'builder-token', 'setup-token', 'user-token'] as const)(
  'a %s is refused every operation whose role it lacks',
  async (kind) => {
    const token = await createToken(kind);
    const lacking = table.filter(([, operation]) => !mayCall(kind, operation));
    const admitted = [];
    for (const [name] of lacking) if ((await tenon.post(name, {}, token)).status !== 403) admitted.push(name);
    expect([lacking.length > 20, admitted]).toEqual([true, []]);
  },
);

test('no operation answers without a key', async () => {
  const statuses = await Promise.all(
    table.map(async ([name]) => (await tenon.post(name, {}, 'wrong')).status),
  );
  expect(new Set(statuses)).toEqual(new Set([401]));
});

test.each(intruders)(
  "%s can neither read, change nor detect a tenant's things",
  async (_who, kind, token) => {
    const before = await victimRows();
    const faults: string[] = [];
    let probes = 0;
    for (const [name, operation] of table.filter(([, operation]) => mayCall(kind, operation))) {
      const { shape } = operation.input;
      const sample = sampleOf(inputSchemaOf(operation), fitting) as object;
      const ask = async (fields: object) => {
        const { status, body } = await tenon.post(name, { ...sample, ...fields }, token);
        return `${status} ${stringifyJson(body).replace(/"requestId":"[^"]*"/, '')}`;
      };
      const tenancies = 'tenantId' in shape ? [{ tenantId: 'intruder' }, { tenantId: undefined }] : [{}];
      for (const tenancy of tenancies) {
        if ((await ask(tenancy)).includes(VICTIM)) faults.push(`${name} shows the victim`);
        for (const field of Object.keys(targets).filter((field) => field in shape)) {
          for (const id of targets[field]) {
            const absent = id.replace(/.{4}$/, 'zzzz');
            const [real, invented] = [
              await ask({ ...tenancy, [field]: id }),
              await ask({ ...tenancy, [field]: absent }),
            ];
            if (real.replaceAll(id, absent) !== invented) faults.push(`${name} tells by ${field}: ${real}`);
            if (real.startsWith('404')) probes++;
          }
        }
      }
      if (
        kind !== 'account-key' &&
        'tenantId' in shape &&
        !(await ask({ tenantId: VICTIM })).startsWith('403')
      ) {
        faults.push(`${name} takes another tenantId`);
      }
    }
    expect(faults).toEqual([]);
    expect(probes).toBeGreaterThan(kind === 'user-token' ? 2 : 30);
    expect(await victimRows()).toEqual(expect.arrayContaining(before));
  },
);
