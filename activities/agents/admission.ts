import type { EndUser, ToolFilter } from '../../sdk/contracts/agent.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { requireRole, type Caller } from '../accounts/caller.ts';
import { ensureTenant } from '../accounts/tenants.ts';
import { refuseIfSpent, SPENT_BUDGET, type SpentBudget } from './budgets.ts';
import { noSuchAgent, readDefinition } from './definitions.ts';
import { userHashOf, verifiedUser } from './identity.ts';
import { resolveTenant } from './tenant-selectors.ts';
import type { Admission, AgentServices, Claims } from './types.ts';

interface Standing {
  revisionId: string | null;
  revision: number;
  name: string;
  access: 'off' | 'all' | 'list' | null;
  isAllowed: boolean | null;
  tenantExists: boolean;
  spent: SpentBudget | null;
}

/** `$1` is the account and `$2` the tenant. A tenant's own assignment goes before the default. */
const agentsWithAccess = (email: string): string => `
  agents a
  left join agent_revisions r
    on r.account_id = a.account_id and r.agent_id = a.id and r.revision = a.published_revision
  left join lateral (
    select access, access = 'all' or ${email}::text = any(emails) as is_allowed from agent_assignments
    where account_id = $1 and agent_id = a.id and (tenant_id = $2 or tenant_id is null)
    order by tenant_id is null limit 1
  ) s on true`;

// Read for every turn, so that a rollback or a change of access holds at once in every process.
const READ_STANDING = `
  select r.id as "revisionId", r.revision, r.name, s.access, s.is_allowed as "isAllowed", ${SPENT_BUDGET} as spent,
    exists (select from tenants where account_id = $1 and id = $2) as "tenantExists"
  from ${agentsWithAccess('$5')}
  where a.account_id = $1 and a.id = $4`;

const LIST_USABLE = `
  select a.id as "agentId", r.name, a.created_at as "createdAt" from ${agentsWithAccess('$3')}
  where a.account_id = $1 and r.id is not null and ($2::text is null or s.is_allowed or $4 and s.access = 'list')
  order by a.id`;

/** A server is trusted to say who its user is. A browser's claim must agree with its token. */
async function resolveUser(
  services: AgentServices,
  caller: Caller,
  claims: Claims,
): Promise<EndUser | undefined> {
  const claimed = claims.endUser;
  if (caller.kind !== 'user-token') {
    requireRole(caller, 'execute');
    return claimed;
  }
  if ((caller.scope.agentId ?? claims.agentId) !== claims.agentId) {
    throw new TenonError('FORBIDDEN', 'This token is bound to another agent.');
  }
  const user = await verifiedUser(services, caller);
  const isOtherEmail = claimed?.email && user.email && claimed.email !== user.email;
  if (claimed && (claimed.id !== user.id || isOtherEmail)) {
    throw new TenonError('FORBIDDEN', 'The claimed user is not the one that the token proves.');
  }
  return user;
}

function resolveFilter(caller: Caller, claims: Claims): ToolFilter {
  const isUser = caller.kind === 'user-token';
  if (isUser && (claims.actions || claims.tenantTools)) {
    throw new TenonError(
      'FORBIDDEN',
      "Choosing tools needs a server key. Narrow them when you mint the user's token.",
    );
  }
  const { actions, tenantTools } = isUser ? caller.scope : claims;
  return { actions, tenantTools };
}

function resolveDelegatedToken(caller: Caller, claims: Claims): string | undefined {
  const token = claims.header('x-tenon-delegated-token');
  if (!token) return caller.scope.host?.token;
  const isOwn = token.startsWith('tenon_') || claims.header('authorization')?.split(' ').at(-1) === token;
  if (isOwn && token !== caller.scope.host?.token) {
    throw new TenonError(
      'INVALID_REQUEST',
      "x-tenon-delegated-token takes the host's token, never one of Tenon's.",
    );
  }
  return token;
}

function requireAccess(agentId: string, standing: Standing | undefined, user: EndUser | undefined): Standing {
  if (!standing) throw noSuchAgent(agentId);
  if (!standing.revisionId) throw new TenonError('NOT_PUBLISHED', `"${agentId}" has no published revision.`);
  if (standing.isAllowed) return standing;
  const reason =
    standing.access !== 'list'
      ? 'is off for this tenant. Turn it on with agents/assign'
      : user?.email
        ? "is limited to a list of emails, and this user's is not on it"
        : 'is limited to a list of emails, and this request has no end user with one';
  throw new TenonError('ACCESS_DENIED', `"${agentId}" ${reason}.`);
}

function requireOrigin({ settings }: AgentServices, allowedOrigins: string[], origin: string): void {
  if (allowedOrigins.includes(origin) || origin === new URL(settings.TENON_PUBLIC_URL).origin) return;
  throw new TenonError('ORIGIN_NOT_ALLOWED', `Add ${origin} to the agent's allowedOrigins, and publish it.`);
}

async function examine(
  services: AgentServices,
  caller: Caller,
  claims: Claims,
): Promise<{ admission: Admission; standing: Standing }> {
  const { accountId } = caller;
  const { agentId } = claims;
  const user = await resolveUser(services, caller, claims);
  const filter = resolveFilter(caller, claims);
  const secrets = { user, delegatedToken: resolveDelegatedToken(caller, claims) };
  const tenantId = await resolveTenant(services, caller, claims);
  const userHash = user ? userHashOf(services, accountId, tenantId, user.id) : null;
  const email = user?.email ?? null;

  const [row] = await services.prepared<Standing>(READ_STANDING, [
    accountId,
    tenantId,
    userHash,
    agentId,
    email,
  ]);
  const standing = requireAccess(agentId, row, user);
  const isUserToken = caller.kind === 'user-token';
  const agent = { agentId, revision: standing.revision, revisionId: standing.revisionId! };
  const origin = claims.header('origin');
  if (isUserToken && origin)
    requireOrigin(services, (await readDefinition(services, agent)).allowedOrigins, origin);
  const turn = { accountId, tenantId, userHash, email, ...agent, isUserToken, filter };
  return { admission: { turn, secrets }, standing };
}

/** `admit` in two halves, so that a repeat of an earlier request is answered even when no new turn is allowed. */
export async function verifyClaims(
  services: AgentServices,
  caller: Caller,
  claims: Claims,
): Promise<{ admission: Admission; allowTurn(): Promise<void> }> {
  const { admission, standing } = await examine(services, caller, claims);
  const { tenantId } = admission.turn;
  const allowTurn = async (): Promise<void> => {
    refuseIfSpent(standing.spent);
    await services.limiter.countTurn(caller, tenantId);
    // Only an account key gets here with a new tenant: every other caller's tenant exists.
    if (!standing.tenantExists) await ensureTenant(services.db, caller.accountId, tenantId);
  };
  return { admission, allowTurn };
}

/** Decides whether this caller may start a turn, and for whom. It usually takes one round trip. */
export async function admit(services: AgentServices, caller: Caller, claims: Claims): Promise<Admission> {
  const { admission, allowTurn } = await verifyClaims(services, caller, claims);
  await allowTurn();
  return admission;
}

/** Whether to show a launcher. A spent budget does not hide it, since the user can still read and be told why. */
export async function checkAccess(
  services: AgentServices,
  caller: Caller,
  input: Input<'agents/access'>,
  { header }: Pick<Claims, 'header'>,
): Promise<Output<'agents/access'>> {
  try {
    const { admission, standing } = await examine(services, caller, { ...input, header });
    const { tenantId, userHash } = admission.turn;
    return { allowed: true, tenantId, scope: userHash!, name: standing.name };
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    return { allowed: false, code: error.code, message: error.message };
  }
}

/** The published agents that a caller could use. An account key sees them all. */
export async function listUsableAgents(
  services: AgentServices,
  caller: Caller,
): Promise<{ agentId: string; name: string; createdAt: Date }[]> {
  const user = caller.kind === 'user-token' ? await verifiedUser(services, caller) : undefined;
  const agents = await services.prepared<{ agentId: string; name: string; createdAt: Date }>(LIST_USABLE, [
    caller.accountId,
    caller.tenantId,
    user?.email,
    !user,
  ]);
  return agents.filter(({ agentId }) => (caller.scope.agentId ?? agentId) === agentId);
}
