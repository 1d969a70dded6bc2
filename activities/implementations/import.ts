import { inBackground, moduleBeside } from '../../infra/background.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { requireRole, type Caller } from '../accounts/caller.ts';
import { getContract } from '../accounts/extensions.ts';
import { download } from '../documentation/download.ts';
import { responseText } from '../egress/body.ts';
import type { EgressClient } from '../egress/egress.ts';
import { EgressError } from '../egress/error.ts';
import type { ExecutorServices } from '../executor/execute.ts';
import type { importText, inspectText, Source } from '../openapi/jobs.ts';
import { loadArtifact } from './artifacts.ts';
import { findDestination, submitArtifact } from './submit.ts';

const ACCEPT = 'application/json, application/yaml, */*;q=0.5';

const jobs = moduleBeside(import.meta.url, '../openapi/jobs');
const inspectInBackground = inBackground<typeof inspectText>(jobs, 'inspectText');
const importInBackground = inBackground<typeof importText>(jobs, 'importText');

/** The request carries no credential, so redirects are followed. */
async function fetchDescription(egress: EgressClient, url: string): Promise<Source> {
  try {
    const reply = await download(egress, url, new AbortController().signal, ACCEPT);
    return { text: responseText(reply), url: reply.url };
  } catch (error) {
    if (!(error instanceof TenonError || error instanceof EgressError)) throw error;
    const isTooLarge = error instanceof TenonError && error.code === 'DOCUMENTATION_LIMIT';
    const message = `The description could not be fetched. ${error.message}`;
    throw new TenonError(isTooLarge ? 'LIMIT_EXCEEDED' : 'INVALID_DESCRIPTION', message);
  }
}

async function sourceOf(
  { egress }: ExecutorServices,
  { document, url }: { document?: string; url?: string },
  isAccounts: boolean,
): Promise<Source> {
  if (document !== undefined && url === undefined) return { text: document };
  if (url !== undefined && document === undefined)
    return fetchDescription(isAccounts ? egress.account : egress.tenant, url);
  throw new TenonError('INVALID_REQUEST', 'Give either "document" or "url".');
}

export async function inspectApi(
  services: ExecutorServices,
  caller: Caller,
  input: Input<'authoring/inspect'>,
): Promise<Output<'authoring/inspect'>> {
  if (input.shared) requireRole(caller, 'account');
  return inspectInBackground(await sourceOf(services, input, input.shared === true));
}

export async function importApi(
  services: ExecutorServices,
  caller: Caller,
  input: Input<'authoring/import'>,
): Promise<Output<'authoring/import'>> {
  const { extensionKey, operations, baseUrl, auth } = input;
  const { tenantId, draft } = await findDestination(services.db, caller, input);
  const { constraints } = await getContract(services.db, caller.accountId, extensionKey);
  const previous = draft && (await loadArtifact(services.db, draft.artifactId));
  const shared = tenantId === null;
  const { artifact, ...report } = await importInBackground({
    ...(await sourceOf(services, input, shared)),
    extensionKey,
    operations,
    baseUrl,
    auth,
    shared,
    previous,
    name: input.name ?? previous?.metadata.name,
    maxResources: constraints.maxResources,
  });
  // The changes are those against the draft that was read, so that is the only one that may be replaced.
  const submission = await submitArtifact(services, caller, {
    ...input,
    expectedRevision: draft?.revision,
    artifact,
  });
  return { ...submission, ...report };
}
