import { expect } from 'vitest';
import type { Artifact, Resource, Tenon } from '../../sdk/index.ts';

export const API_HOST = 'api.example.test';
export const API_SECRET = 'k3y-Of+the&"api"';
export const everyCapability = {
  multipleTools: true,
  externalHttp: true,
  secrets: true,
  dynamicConfig: true,
};

export function resourceOf(key: string, changes: Partial<Resource> = {}): Resource {
  return {
    key,
    type: 'tool',
    name: key,
    description: `The ${key} tool`,
    inputSchema: { type: 'object' },
    outputSchema: {},
    ...changes,
  };
}

/** Two tools on API_HOST with a bearer key: `read` sends GET /read with its input as the query, `write` posts it to /write. */
export function artifactOf(changes: Partial<Artifact> = {}): Artifact {
  return {
    format: 'tenon/v1',
    extensionKey: 'tools',
    metadata: { name: 'Example tools' },
    capabilities: everyCapability,
    network: { allowedHosts: [API_HOST] },
    setupSchema: [{ key: 'apiKey', label: 'API key', type: 'secret', required: true, hosts: [API_HOST] }],
    resources: [resourceOf('read', { readOnly: true }), resourceOf('write')],
    code: `export default (input, ctx) => ctx.http.request({
      url: 'https://${API_HOST}/' + ctx.resource + (ctx.resource === 'read' ? '?' + new URLSearchParams(input) : ''),
      headers: { Authorization: 'Bearer ' + ctx.credentials.apiKey },
      ...(ctx.resource === 'read' ? {} : { method: 'POST', body: input }),
    });`,
    ...changes,
  };
}

/** One tool, `compute`, that reaches nothing. */
export function computationOf(code: string, changes: Partial<Artifact> = {}): Artifact {
  return artifactOf({
    network: undefined,
    setupSchema: undefined,
    resources: [resourceOf('compute', { readOnly: true })],
    code,
    ...changes,
  });
}

export interface ToolOptions {
  /** Null makes a shared implementation. */
  tenantId?: string | null;
  artifact?: Artifact;
  config?: Record<string, string | number | boolean>;
  /** By default, API_SECRET for each secret field. */
  secrets?: Record<string, string>;
  /** Test inputs by resource; `{}` by default. */
  inputs?: Record<string, unknown>;
  delegatedToken?: string;
}

/** Defines the artifact's extension, submits it, and completes and approves its setup. */
export async function createDraft(
  owner: Tenon,
  { tenantId = 'acme', artifact = artifactOf(), config, secrets }: ToolOptions = {},
) {
  await owner.define({ key: artifact.extensionKey, capabilities: everyCapability });
  const tools = owner.use(artifact.extensionKey);
  const submitted = await tools.authoring.submit({
    ...(tenantId ? { tenantId } : { shared: true }),
    artifact,
  });
  expect(submitted.validation).toEqual({ valid: true });
  const target = { tenantId: tenantId ?? undefined, implementationId: submitted.implementationId! };
  secrets ??= Object.fromEntries(Object.keys(submitted.draft!.setup.secrets).map((key) => [key, API_SECRET]));
  const draft = await tools.authoring.setup({
    ...target,
    expectedRevision: 1,
    config,
    secrets,
    approvePermissions: true,
  });
  return {
    tools,
    target,
    draft,
    implementationId: target.implementationId,
    expectedRevision: draft.revision,
  };
}

type Drafted = Pick<Awaited<ReturnType<typeof createDraft>>, 'tools' | 'target'>;

/** Tests every resource of the current draft, for real, and publishes it. */
export async function testAndPublish(
  { tools, target }: Drafted,
  { inputs = {}, delegatedToken }: ToolOptions = {},
) {
  const { revision: expectedRevision, resources } = await tools.authoring.draft(target);
  const tests = resources.map(async ({ key }) => {
    const result = await tools.authoring.test(
      { ...target, expectedRevision, resource: key, input: inputs[key] },
      { delegatedToken },
    );
    expect(result.ok ? undefined : result.error).toBeUndefined();
  });
  await Promise.all(tests);
  return tools.authoring.publish({ ...target, expectedRevision });
}

export async function publishTool(owner: Tenon, options: ToolOptions = {}) {
  const drafted = await createDraft(owner, options);
  const { version, revision } = await testAndPublish(drafted, options);
  return { ...drafted, version, expectedRevision: revision };
}
