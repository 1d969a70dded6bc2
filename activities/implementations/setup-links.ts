import { sql } from 'kysely';
import type { Platform } from '../../infra/platform.ts';
import { deliver, enqueue } from '../../infra/temporal/outbox.ts';
import type { Sweep } from '../../infra/temporal/sweeper.ts';
import type { OAuthFlow } from '../../sdk/contracts/access.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import { mintToken, spendToken } from '../accounts/tokens.ts';
import { redirectUri } from '../gateway/authorization.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { saveConnection } from './connections.ts';
import { configuredDraft, saveDraftSetup } from './drafts.ts';
import { findDraft, type Target } from './find.ts';
import { setupConnectLinks } from './oauth.ts';
import { ownFields, statusOf } from './setup-state.ts';
import { findSetupTarget } from './setup-target.ts';
import { merged } from './setup-values.ts';

declare module '../accounts/caller.ts' {
  interface Scope {
    setup?: { implementationId: string; revision: number; isConnection: boolean };
  }
}

const LIFETIME_SECONDS = 600;

export async function createSetupLink(
  platform: Platform,
  caller: Caller,
  input: Input<'setup-link'>,
): Promise<Output<'setup-link'>> {
  const { accountId } = caller;
  const { configured, revision } = await findSetupTarget(platform.db, accountId, input);
  const { tenantId, implementationId } = configured;
  const scope = { setup: { implementationId, revision, isConnection: !!configured.base } };
  const { id, token, expiresAt, letter } = await platform.db.transaction().execute(async (transaction) => {
    await ensureTenant(transaction, accountId, tenantId);
    const owner = { accountId, tenantId };
    const link = await mintToken(transaction, {
      kind: 'setup-token',
      ...owner,
      scope,
      lifetimeSeconds: LIFETIME_SECONDS,
    });
    const details = { linkId: link.id, revision };
    await audit(transaction, caller, {
      action: 'setup-link.issued',
      subjectId: implementationId,
      tenantId,
      details,
    });
    const command = { start: 'setupLink', workflowId: link.id, args: [LIFETIME_SECONDS], implementationId };
    return { ...link, letter: await enqueue(transaction, { ...command, ...owner }) };
  });
  await deliver(platform, letter);
  return {
    id,
    url: `${platform.settings.TENON_PUBLIC_URL}/setup#${token}`,
    expiresAt: expiresAt!.toISOString(),
  };
}

function targetOf({ tenantId, scope }: Caller): Target {
  return {
    tenantId,
    implementationId: scope.setup!.implementationId,
    expectedRevision: scope.setup!.revision,
  };
}

function explainStale(error: unknown): never {
  if (!(error instanceof TenonError) || error.code !== 'REVISION_CONFLICT') throw error;
  throw new TenonError(
    'REVISION_CONFLICT',
    'The tool has changed since this link was made. Ask for a new link.',
  );
}

export async function readSetupPage(
  { db, settings }: Platform,
  caller: Caller,
  input: Input<'setup-page/read'>,
): Promise<Output<'setup-page/read'>> {
  const { configured } = await findSetupTarget(db, caller.accountId, targetOf(caller)).catch(explainStale);
  const { artifact, setup } = configured;
  const link = await db
    .selectFrom('tokens')
    .select('expiresAt')
    .where('id', '=', caller.id)
    .executeTakeFirstOrThrow();
  const isAsked = ({ clientId }: OAuthFlow): boolean =>
    ownFields(configured).some(({ key }) => key === clientId);
  const redirectUris = artifact.oauth?.filter(isAsked).map((flow) => redirectUri({ settings }, flow));
  return {
    redirectUris: [...new Set(redirectUris)],
    metadata: artifact.metadata,
    resources: artifact.resources.map(({ key, name, readOnly = false }) => ({ key, name, readOnly })),
    setup: statusOf({ ...configured, setup: { ...setup, config: merged(setup.config, input.config) } }),
    expiresAt: link.expiresAt!.toISOString(),
  };
}

/** The link is spent in the transaction that saves, so a refused save leaves it usable. */
export async function saveSetupPage(
  services: GatewayServices,
  caller: Caller,
  values: Input<'setup-page/save'>,
): Promise<Output<'setup-page/save'>> {
  const target = targetOf(caller);
  const saving = services.db.transaction().execute(async (transaction) => {
    if (!(await spendToken(transaction, caller.id))) {
      throw new TenonError('UNAUTHORIZED', 'This link has been used or has expired.');
    }
    const letter = await enqueue(transaction, { signal: 'saved', workflowId: caller.id });
    if (caller.scope.setup!.isConnection) {
      const connection = { ...target, tenantId: caller.tenantId! };
      return {
        letter,
        setup: (await saveConnection(services, transaction, caller, connection, values)).setup,
      };
    }
    const draft = await findDraft(transaction, caller.accountId, target, true);
    const saved = await saveDraftSetup(services, transaction, caller, draft, values);
    return { letter, setup: statusOf(await configuredDraft(transaction, saved)) };
  });
  const { letter, setup } = await saving.catch(explainStale);
  await deliver(services, letter);
  const { configured } = await findSetupTarget(services.db, caller.accountId, {
    ...target,
    expectedRevision: undefined,
  });
  return { setup, connectLinks: await setupConnectLinks(services, configured) };
}

/** An activity, and what becomes of a link whose workflow an operator terminates. */
export async function closeSetupLink({ db }: Platform, id: string): Promise<void> {
  await spendToken(db, id);
}

export const setupLinkSweep: Sweep<Platform> = {
  async findOpen({ db }, before) {
    const open = await db
      .selectFrom('tokens')
      .select('id')
      .where('kind', '=', 'setup-token')
      .where('expiresAt', '>', sql<Date>`now()`)
      .where('revokedAt', 'is', null)
      .where('createdAt', '<', before)
      .execute();
    return open.map(({ id }) => id);
  },
  settle: closeSetupLink,
};
