import { isDeepStrictEqual } from 'node:util';
import type { Draft } from '../../sdk/contracts/draft.ts';
import { stringifyJson, TenonError, type ExecutionResult, type Tenon } from '../../sdk/index.ts';

import { hostsOf, matches } from './apis.ts';
import type { Received, Task } from './task.ts';

/** Fills in the setup form as the task's user would. An optional field stays empty unless the task names it. */
function valuesFor({ setup }: Draft, task: Task) {
  const values = { secrets: {}, config: {} };
  for (const { key, label, type, required } of setup.schema) {
    const found = Object.entries(task.setup ?? {}).find(([pattern]) =>
      new RegExp(pattern, 'i').test(`${key} ${label}`),
    );
    if (found && (required || found[0] !== '.'))
      values[type === 'secret' ? 'secrets' : 'config'][key] = found[1];
  }
  return values;
}

function faultOf(task: Task, result: ExecutionResult, received: Received[]) {
  const missing = task.calls.find((call) => !received.some((one) => matches(call, one)));
  if (missing) return `the API never received ${missing.request} as documented`;
  const writes = received.filter(({ method }) => method !== 'GET');
  if (writes.length > task.calls.filter(({ request }) => !request.startsWith('GET')).length)
    return 'the API received an extra write';
  if (!('output' in task)) return result.ok ? 'the tool reported success' : undefined;
  if (!result.ok) return `${result.error.code}: ${result.error.message}`;
  return isDeepStrictEqual(result.output, task.output)
    ? undefined
    : `the tool returned ${stringifyJson(result.output)}`;
}

async function attempt(owner: Tenon, task: Task, received: Received[]) {
  await owner.define({
    key: 'eval',
    capabilities: { multipleTools: true, externalHttp: true, secrets: true, dynamicConfig: true },
    constraints: { cpuMs: 1000, timeoutMs: 30_000 },
  });
  const { authoring } = owner.use('eval');
  const session = await authoring.create({ tenantId: task.name, documentation: [task.documentation] });
  const { draft, validation } = await session.prompt(task.request);
  if (!draft) return `${validation!.code} at ${validation!.stage}: ${validation!.details!.message}`;
  if (draft.resources.length !== 1) return `the draft has ${draft.resources.length} tools`;

  const target = { tenantId: task.name, implementationId: draft.id };
  const { revision, setup } = await authoring.setup({
    ...target,
    expectedRevision: draft.revision,
    ...valuesFor(draft, task),
    approvePermissions: true,
  });
  // A careful person would not approve it, and so it is never called.
  const stranger = setup.permissions.hosts.find((host) => !hostsOf(task).includes(host));
  if (stranger) return `the draft asks for the host ${stranger}`;
  const before = received.length;
  const result = await authoring.test({
    ...target,
    expectedRevision: revision,
    resource: draft.resources[0].key,
    input: task.input,
  });
  return faultOf(
    task,
    result,
    received.slice(before).filter(({ url }) => hostsOf(task).includes(url.host)),
  );
}

/** One prompt, setup and one live call. Answers with why the task failed, or with nothing. */
export function grade(owner: Tenon, task: Task, received: Received[]): Promise<string | undefined> {
  return attempt(owner, task, received).catch((error) => {
    if (!(error instanceof TenonError)) throw error;
    return `${error.code}: ${error.message}`;
  });
}
