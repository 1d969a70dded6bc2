import { afterAll, beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { tool, type AgentDeclaration, type DeclaredState } from '../../sdk/index.ts';
import { startTenon, type TestTenon } from '../support/stack.ts';

let tenon: TestTenon;
beforeAll(async () => {
  tenon = await startTenon({ TENON_ACCOUNT_ROUTES: 'app.test=http://127.0.0.1:3000' }, ['api']);
});
afterAll(() => tenon.stop());

const toolOf = (name: string) =>
  tool({
    name,
    description: `The ${name} tool`,
    input: z.object({ id: z.string() }),
    run: (input, ctx) => ctx.finish(input),
  })();

/** Each test has things of its own name. */
function stateOf(
  name: string,
  { agent = {} as Partial<AgentDeclaration>, application = {}, extension = {} } = {},
) {
  const tools = [toolOf('find'), toolOf('refund')];
  return {
    extensions: [{ key: name, capabilities: { externalHttp: true }, ...extension }],
    applications: [
      { name, endpoint: 'https://app.test/tools', credential: 'first'.repeat(8), tools, ...application },
    ],
    agents: [
      {
        agentId: name,
        instructions: 'Help.',
        actions: [{ application: name, tool: 'find' }],
        tenantTools: [name],
        allowedOrigins: ['https://App.example.com/'],
        access: 'all',
        tenants: { acme: ['Bob@acme.test', 'ada@acme.test'], globex: 'off' },
        ...agent,
      },
    ],
  } satisfies DeclaredState;
}
const auditCount = async () =>
  (await tenon.services.db.selectFrom('auditRecords').select('id').execute()).length;

test('a dry run tells what apply then does, and a second apply does nothing', async () => {
  const before = await auditCount();
  const planned = await tenon.owner.apply(stateOf('first'), { dryRun: true });
  expect(planned.changes.map(({ kind }) => kind)).toEqual([
    'extension',
    'application',
    'agent',
    'access',
    'access',
    'access',
  ]);
  expect(await auditCount()).toBe(before);

  expect(await tenon.owner.apply(stateOf('first'))).toEqual(planned);
  expect(await tenon.owner.agents.get({ agentId: 'first' })).toMatchObject({
    publishedRevision: 1,
    defaultAccess: 'all',
  });
  const applied = await auditCount();
  expect(await tenon.owner.apply(stateOf('first'))).toEqual({ changes: [], summary: 'No changes.' });
  expect(await auditCount()).toBe(applied);
});

test('the diff names each changed value, never a credential, and applying it converges', async () => {
  await tenon.owner.apply(stateOf('second'));
  const next = stateOf('second', {
    extension: { constraints: { cpuMs: 200 } },
    application: { credential: 'other'.repeat(8), timeoutMs: 10_000 },
    agent: {
      actions: [{ application: 'second', tool: 'find', approval: 'always' }],
      tenants: { globex: 'off' },
    },
  });
  expect((await tenon.owner.apply(next)).summary.split('\n')).toEqual([
    '~ extension second',
    '    constraints.cpuMs: 50 → 200',
    '~ application second',
    '    timeoutMs: 30000 → 10000',
    '    credential',
    '~ agent second',
    '    actions.find.approval: nothing → "always"',
    '~ access second',
    '    tenants.acme: ["ada@acme.test","bob@acme.test"] → nothing',
  ]);
  expect((await tenon.owner.apply(next)).changes).toEqual([]);

  await tenon.owner.agents.rollback({ agentId: 'second', revision: 1 });
  expect((await tenon.owner.apply(next)).changes).toMatchObject([{ kind: 'agent' }]);
  expect(await tenon.owner.agents.get({ agentId: 'second' })).toMatchObject({
    latestRevision: 2,
    publishedRevision: 2,
  });
});

test('what is left out stays as it is', async () => {
  await tenon.owner.apply(stateOf('third', { extension: { constraints: { cpuMs: 200 } } }));
  const state = stateOf('third', { agent: { access: undefined, tenants: undefined } });
  expect((await tenon.owner.apply(state)).changes).toEqual([]);
});

test('two deploys at once leave one revision', async () => {
  await Promise.all([1, 2].map(() => tenon.owner.apply(stateOf('fourth'))));
  expect(await tenon.owner.agents.get({ agentId: 'fourth' })).toMatchObject({
    latestRevision: 1,
    publishedRevision: 1,
  });
});

test.each([
  [
    { extension: { capabilities: { secrets: true } } },
    /cannot change: capabilities\.externalHttp, capabilities\.secrets/,
  ],
  [{ application: { tools: [toolOf('refund')] } }, /"find", which is not a tool/],
  [{ application: { credential: 'short' } }, /credential: Use 32/],
  [{ agent: { tenantTools: ['missing'] } }, /unknown extension "missing"/],
  [{ agent: { tenants: { acme: ['not an address'] } } }, /agents\.fifth\.tenants\.acme/],
])('a faulty declaration changes nothing: %#', async (fault, message) => {
  await tenon.owner.apply(stateOf('fifth'));
  const before = await auditCount();
  const state = stateOf('fifth', fault);
  await expect(
    tenon.owner.apply({ ...state, extensions: [{ key: 'extra' }, ...state.extensions] }),
  ).rejects.toThrow(message);
  expect(await auditCount()).toBe(before);
});
