import { inBackground, moduleBeside } from '../../infra/background.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { requireRole, type Caller } from '../accounts/caller.ts';
import { getContract } from '../accounts/extensions.ts';
import { responseText } from '../egress/body.ts';
import type { EgressClient } from '../egress/egress.ts';
import { EgressError } from '../egress/error.ts';
import type { ExecutorServices } from '../executor/execute.ts';
import type { importText, inspectText, Source } from '../openapi/jobs.ts';
import { loadArtifact } from './artifacts.ts';
import { findDestination, submitArtifact } from './submit.ts';

const DOWNLOAD_SECONDS = 30;
const MAX_REDIRECTS = 5;

const jobs = moduleBeside(import.meta.url, '../openapi/jobs');
const inspectInBackground = inBackground<typeof inspectText>(jobs, 'inspectText');
const importInBackground = inBackground<typeof importText>(jobs, 'importText');

function unavailable(why: string): TenonError {
  return new TenonError('INVALID_DESCRIPTION', `The description could not be fetched. ${why}`);
}

/** The request carries no credential, so redirects are followed. Each hop passes the address check again. */
async function download(egress: EgressClient, address: string): Promise<Source> {
  const signal = AbortSignal.timeout(DOWNLOAD_SECONDS * 1000);
  let url = address;
  try {
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const reply = await egress.request({ url, signal, maxBytes: limits.descriptionBytes });
      if (reply.status === 200) return { text: responseText(reply), url };
      const next =
        reply.headers.location && reply.status < 400 ? URL.parse(reply.headers.location, url) : null;
      if (!next) throw unavailable(`Its server answered ${reply.status}.`);
      url = next.href;
    }
  } catch (error) {
    if (!(error instanceof EgressError)) throw error;
    if (error.reason === 'too_large') throw new TenonError('LIMIT_EXCEEDED', error.message);
    throw unavailable(signal.aborted ? `It took more than ${DOWNLOAD_SECONDS} s.` : error.message);
  }
  throw unavailable(`It redirects more than ${MAX_REDIRECTS} times.`);
}

async function sourceOf(
  { egress }: ExecutorServices,
  { document, url }: { document?: string; url?: string },
  isAccounts: boolean,
): Promise<Source> {
  if (document !== undefined && url === undefined) return { text: document };
  if (url !== undefined && document === undefined)
    return download(isAccounts ? egress.account : egress.tenant, url);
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
