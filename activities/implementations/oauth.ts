import type { OAuthFlow } from '../../sdk/contracts/access.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { GrantLink, GrantStatus } from '../../sdk/contracts/oauth.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import type { ExecutorServices } from '../executor/execute.ts';
import { createConnectLink, describeFlow, grantStatusOf } from '../gateway/connect-links.ts';
import { TESTER } from '../gateway/grant-store.ts';
import type { Connection, GatewayServices } from '../gateway/session-types.ts';
import { revokeGrants, withSetups } from './deleted-grants.ts';
import { findVisible, type Target } from './find.ts';
import { findRunnable } from './run.ts';
import { statusOf, toConnection, type Configured } from './setup-state.ts';
import { findSetupTarget } from './setup-target.ts';

/** One end user of one published implementation. */
export interface UserTarget extends Pick<Connection, 'accountId' | 'tenantId' | 'implementationId'> {
  extensionKey?: string;
  userHash: string;
}

function findFlow(flows: OAuthFlow[], key: string): OAuthFlow {
  const flow = flows.find((candidate) => candidate.key === key);
  if (flow) return flow;
  const keys = flows.map((other) => other.key).join(', ') || 'none';
  throw new TenonError(
    'NOT_FOUND',
    `There is no OAuth flow "${key}" to connect here. The flows are: ${keys}.`,
  );
}

const flowsOf = ({ artifact }: Pick<Connection, 'artifact'>): OAuthFlow[] => artifact.oauth ?? [];
const userFlowsOf = (connection: Connection): OAuthFlow[] =>
  flowsOf(connection).filter(({ per }) => per === 'user');

async function findOwnersConnection(
  services: ExecutorServices,
  accountId: string,
  input: Input<'oauth/status'>,
): Promise<Connection> {
  if (!input.published) {
    return toConnection(services.vault, (await findSetupTarget(services.db, accountId, input)).configured);
  }
  const tenantId = input.tenantId ?? (await findVisible(services.db, accountId, input)).tenantId;
  return (await findRunnable(services, { ...input, accountId, tenantId })).connection;
}

/** Until setup is complete and approved, no grant can be used, so each is `missing`. */
export async function listGrants(
  services: ExecutorServices,
  { accountId }: Caller,
  input: Input<'oauth/status'>,
): Promise<GrantStatus[]> {
  if (!input.published) {
    const { configured } = await findSetupTarget(services.db, accountId, input);
    if (!statusOf(configured).ready) return flowsOf(configured).map((flow) => describeFlow(flow, 'missing'));
  }
  const connection = await findOwnersConnection(services, accountId, input);
  return Promise.all(
    flowsOf(connection).map((flow) => grantStatusOf(services, { connection, flow, userHash: TESTER })),
  );
}

export async function issueConnectLink(
  services: ExecutorServices,
  caller: Caller,
  input: Input<'oauth/connect-link'>,
): Promise<GrantLink> {
  const connection = await findOwnersConnection(services, caller.accountId, input);
  const flow = findFlow(flowsOf(connection), input.key);
  const link = await createConnectLink(services, { connection, flow, userHash: TESTER });
  const { implementationId: subjectId, tenantId } = connection;
  await audit(services.db, caller, {
    action: 'connect-link.issued',
    subjectId,
    tenantId,
    details: { key: flow.key },
  });
  return link;
}

/** What the setup page offers once it has saved. A tenant has no tests to connect for in a shared implementation. */
export async function setupConnectLinks(
  services: GatewayServices,
  configured: Configured,
): Promise<GrantLink[]> {
  const flows = flowsOf(configured).filter(({ per }) => per === 'tenant' || !configured.base);
  if (flows.length === 0 || !statusOf(configured).ready) return [];
  const connection = await toConnection(services.vault, configured);
  const offered = flows.filter(({ clientId }) =>
    Object.hasOwn({ ...connection.config, ...connection.secrets }, clientId),
  );
  return Promise.all(
    offered.map((flow) => createConnectLink(services, { connection, flow, userHash: TESTER })),
  );
}

export async function listUserGrants(services: ExecutorServices, target: UserTarget): Promise<GrantStatus[]> {
  const { connection } = await findRunnable(services, target);
  const { userHash } = target;
  return Promise.all(
    userFlowsOf(connection).map((flow) => grantStatusOf(services, { connection, flow, userHash })),
  );
}

/** Never for a per-tenant flow: an end user must not choose the account that everyone acts with. */
export async function createUserConnectLink(
  services: ExecutorServices,
  target: UserTarget & { key: string },
): Promise<GrantLink> {
  const { connection } = await findRunnable(services, target);
  const flow = findFlow(userFlowsOf(connection), target.key);
  return createConnectLink(services, { connection, flow, userHash: target.userHash });
}

export async function issueUserConnectLink(
  services: ExecutorServices,
  caller: Caller,
  target: UserTarget & { key: string },
): Promise<GrantLink> {
  const link = await createUserConnectLink(services, target);
  const { implementationId: subjectId, tenantId, userHash, key } = target;
  await audit(services.db, caller, {
    action: 'connect-link.issued',
    subjectId,
    tenantId,
    userHash,
    details: { key },
  });
  return link;
}

/** Without `userHash`, it deletes the tenant's own grant or the tester's. Works whatever the state of setup. */
export async function disconnect(
  services: ExecutorServices,
  caller: Caller,
  input: Target & { key: string; userHash?: string },
): Promise<Output<'oauth/disconnect'>> {
  const { key, userHash, implementationId } = input;
  const deleted = await services.db.transaction().execute(async (transaction) => {
    const { tenantId: ownerId } = await findVisible(transaction, caller.accountId, input);
    const tenantId = input.tenantId ?? ownerId;
    const rows = await transaction
      .deleteFrom('oauthGrants')
      .where('implementationId', '=', implementationId)
      .where('tenantId', tenantId === null ? 'is' : '=', tenantId)
      .where('key', '=', key)
      .where((is) =>
        userHash ? is('userHash', '=', userHash) : is('userHash', 'is', null).or('userHash', '=', TESTER),
      )
      .returningAll()
      .execute();
    if (rows.length > 0) {
      const details = { key, per: userHash ? 'user' : 'tenant' };
      await audit(transaction, caller, {
        action: 'oauth.disconnected',
        subjectId: implementationId,
        tenantId,
        userHash,
        details,
      });
    }
    return withSetups(transaction, rows);
  });
  return { ok: true, revoked: await revokeGrants(services, deleted) };
}
