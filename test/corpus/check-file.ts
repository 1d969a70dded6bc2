import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import getPort from 'get-port';
import { CORE_SCHEMA, load, mergeTag } from 'js-yaml';
import { convertDescription } from '../../activities/openapi/convert.ts';
import { readDescription } from '../../activities/openapi/description.ts';
import { inspectDescription } from '../../activities/openapi/inspect.ts';
import { startProcess } from '../../infra/cli/process.ts';
import type { Environment } from '../../infra/config.ts';
import { resolveHost } from '../../sdk/contracts/access.ts';
import { stringifyJson, Tenon } from '../../sdk/index.ts';
import { judgeForm } from './forms.ts';
import { fullInput } from './full-input.ts';
import { listen, startPrism, type Sent } from './prism.ts';

const LABEL = 'corpus';
const extensionKey = 'corpus';
const capabilities = { multipleTools: true, externalHttp: true, secrets: true, dynamicConfig: true };
const constraints = { maxResources: 500, timeoutMs: 120_000, cpuMs: 1000 };

export interface FileResult {
  operations: number;
  imported: number;
  tried: number;
  over8Kb: number;
  accepted: { example: number; full: number };
  /** Refused by Prism, and accepted by the second validator. */
  overruled: { example: number; full: number };
  faults: string[];
}

/** What the routes must be is known before Tenon starts, so the file is converted here once, only to learn its hosts. */
function plan(document: string) {
  const description = readDescription(document);
  const { needsBaseUrl, operations } = inspectDescription(description);
  const options = {
    baseUrl: needsBaseUrl ? 'https://api.example.test' : undefined,
    auth: { flow: 'token' as const },
  };
  const { artifact, tools } = convertDescription(description, { extensionKey, ...options });
  const config = Object.fromEntries(
    artifact.setupSchema!.filter(({ type }) => type === 'string').map(({ key }) => [key, LABEL]),
  );
  return {
    options,
    config,
    ids: operations.map(({ id }) => id),
    hosts: artifact.network!.allowedHosts.map((host) => resolveHost(host, config)),
    tools: new Map(tools.map((tool) => [tool.resource.key, tool])),
  };
}

/** Imports a file into a real Tenon, runs every nth tool twice, and has Prism judge what leaves the gateway. */
export async function checkFile(
  file: string,
  { prism: prismProgram, every }: { prism: string; every: number },
  environment: Environment,
): Promise<FileResult> {
  const document = await readFile(file, 'utf8');
  const { options, config, ids, hosts, tools } = plan(document);
  const root = load(document, { schema: CORE_SCHEMA.withTags(mergeTag), json: true }) as object;
  await using prism = await startPrism(prismProgram, root);
  let received: Sent;
  await using api = await listen(async (request, response) => {
    received = {
      method: request.method!,
      path: request.url!,
      headers: request.headers,
      body: await buffer(request),
    };
    response.writeHead(204).end();
  });
  async function judge(key: string) {
    const { server, operation } = tools.get(key)!;
    const prefix = server.url.replace(/^https:\/\/[^/]*/, '');
    if (!received.path.startsWith(prefix)) return { fault: `The path does not begin with ${prefix}` };
    const sent = { ...received, path: received.path.slice(prefix.length) };
    const fault = await prism.judge(sent);
    const second = fault ? await judgeForm(root, operation.path, sent) : undefined;
    return {
      fault: second?.length ? `${second.join('; ')} (by Ajv)` : fault,
      isOverruled: second?.length === 0,
    };
  }
  const settings = {
    TENON_PORT: String(await getPort({ host: '127.0.0.1' })),
    TENON_TENANT_ROUTES: hosts.map((host) => `${host}=${api.url}`).join(','),
  };
  await using tenon = await startProcess({ ...environment, ...settings }, ['api', 'worker']);
  const owner = new Tenon({
    url: tenon.services.settings.TENON_PUBLIC_URL,
    token: environment.TENON_OWNER_KEY,
  });
  await owner.define({ key: extensionKey, capabilities, constraints });
  const { authoring } = owner.use(extensionKey);

  const result: FileResult = {
    operations: ids.length,
    imported: 0,
    tried: 0,
    over8Kb: 0,
    accepted: { example: 0, full: 0 },
    overruled: { example: 0, full: 0 },
    faults: [],
  };
  for (let start = 0; start < ids.length; start += constraints.maxResources) {
    const operations = ids.slice(start, start + constraints.maxResources);
    const { draft, skipped, validation } = await authoring.import({
      tenantId: LABEL,
      document,
      operations,
      ...options,
    });
    result.faults.push(...skipped.map(({ id, reason }) => `${id} was skipped: ${reason}`));
    if (!draft) throw new Error(validation.details?.message);
    const target = { tenantId: LABEL, implementationId: draft.id };
    const secrets = Object.fromEntries(
      Object.keys(draft.setup.secrets).map((key) => [key, 'made-up-credential']),
    );
    const { revision } = await authoring.setup({
      ...target,
      expectedRevision: draft.revision,
      config,
      secrets,
      approvePermissions: true,
    });

    for (const resource of draft.resources) {
      if (Buffer.byteLength(stringifyJson(resource)) > 8192) result.over8Kb++;
      if (result.imported++ % every !== 0) continue;
      result.tried++;
      const inputs = { example: resource.testing?.exampleInput, full: fullInput(resource.inputSchema) };
      for (const kind of ['example', 'full'] as const) {
        const run = await authoring.test({
          ...target,
          expectedRevision: revision,
          resource: resource.key,
          input: inputs[kind],
        });
        const { fault, isOverruled } = run.ok
          ? await judge(resource.key)
          : { fault: `Tenon: ${run.error.message}` };
        if (!fault) result.accepted[kind]++;
        else if (isOverruled) result.overruled[kind]++;
        else result.faults.push(`${resource.key} (${kind}): ${fault.slice(0, 300)}`);
      }
    }
  }
  return result;
}
