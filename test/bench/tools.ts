import assert from 'node:assert/strict';
import type { Request, Tenon } from '../../sdk/index.ts';
import { API_HOST, API_KEY, describeApi } from './api.ts';
import { tenon, type Bench, type Call } from './bench.ts';

export const EXTENSION = 'bench';
const capabilities = { multipleTools: true, externalHttp: true, secrets: true, dynamicConfig: true };

/** The owner's handle on an extension with the usual limits, except that it takes whole APIs. */
export async function extension(bench: Bench, stack = tenon) {
  const { owner } = await bench.get(stack);
  await owner.define({ key: EXTENSION, capabilities, constraints: { maxResources: 500 } });
  return owner.use(EXTENSION);
}

type Tools = ReturnType<Tenon['use']>;
type Submission = Awaited<ReturnType<Tools['authoring']['submit']>>;

/** Gives every field of a new draft the API's key, and approves it. */
export async function setUp({ authoring }: Tools, { draft, validation }: Submission) {
  assert(draft, validation.message);
  const target = { tenantId: draft.tenantId ?? undefined, implementationId: draft.id };
  const fields = (secret: boolean) =>
    Object.fromEntries(
      draft.setup.schema
        .filter(({ type }) => (type === 'secret') === secret)
        .map(({ key }) => [key, secret ? API_KEY : 'bench']),
    );
  const { revision } = await authoring.setup({
    ...target,
    expectedRevision: draft.revision,
    secrets: fields(true),
    config: fields(false),
    approvePermissions: true,
  });
  return { target, expectedRevision: revision, resources: draft.resources };
}

export type Drafted = Awaited<ReturnType<typeof setUp>>;

export async function testAndPublish({ authoring }: Tools, { target, expectedRevision, resources }: Drafted) {
  for (const { key, testing } of resources) {
    const input = testing?.exampleInput;
    const result = await authoring.test({ ...target, expectedRevision, resource: key, input });
    assert(result.ok, result.error?.message);
  }
  return authoring.publish({ ...target, expectedRevision });
}

type ImportOptions = Partial<Omit<Request<'authoring/import'>, 'extensionKey'>>;

export async function importQuotes(tools: Tools, options: ImportOptions) {
  return setUp(
    tools,
    await tools.authoring.import({ document: describeApi(`https://${API_HOST}`), ...options }),
  );
}

/** Publishes a tenant's draft. `run` then calls it over REST with that tenant's execution key. */
export async function publish(bench: Bench, drafted: Drafted, stack = tenon) {
  const { url, owner, pid } = await bench.get(stack);
  await testAndPublish(owner.use(EXTENSION), drafted);
  const { target } = drafted;
  const { token } = await owner.issueKey({ tenantId: target.tenantId, role: 'execute' });
  const headers = { authorization: `Bearer ${token}` };
  const requestOf = (resource: string, input: object, fields?: object): Call => [
    url,
    '/api/run',
    headers,
    JSON.stringify({ ...target, resource, input, ...fields }),
  ];
  const run = (...call: Parameters<typeof requestOf>) => bench.call(...requestOf(...call));
  return { pid, target, token, requestOf, run };
}

/** The whole API, imported and published for the tenant `acme`. */
export async function quotes(bench: Bench) {
  return publish(bench, await importQuotes(await bench.get(extension), { tenantId: 'acme' }));
}

export function outputOf(reply: Buffer) {
  const { ok, output, error } = JSON.parse(String(reply));
  assert(ok, error?.message);
  return output;
}
