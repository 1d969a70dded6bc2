import type { z } from 'zod';
import type { ApplicationDeclaration } from './application/applications.ts';
import { declarationsOf } from './application/tool.ts';
import { agentAccess, agentDefinition, type AgentAccess } from './contracts/agent.ts';
import { TenonError } from './contracts/error.ts';
import { extensionDefinition, fixedPart, type Contract } from './contracts/extension.ts';
import { stringifyJson } from './contracts/json.ts';
import type { Output, Request } from './contracts/operations.ts';
import { describeIssues, id, key, toIssues } from './contracts/values.ts';
import { differences, type Difference } from './differences.ts';
import type { Tenon } from './tenon.ts';

export interface AgentDeclaration extends Omit<Request<'agents/save'>, 'expectedRevision'> {
  /** For tenants with no setting of their own. Left out, it stays as it is. */
  access?: AgentAccess;
  /** Every tenant that has a setting of its own: any other loses its setting. Left out, all stay as they are. */
  tenants?: Record<string, AgentAccess>;
}

export interface DeclaredState {
  extensions?: Request<'define'>[];
  applications?: Omit<ApplicationDeclaration, 'dryRun'>[];
  agents?: AgentDeclaration[];
}

export interface Change {
  kind: 'extension' | 'application' | 'agent' | 'access';
  id: string;
  action: 'create' | 'update';
  /** Empty for what is created. A changed credential is listed without its values. */
  differences: Difference[];
}

export interface Applied {
  changes: Change[];
  /** The changes as text, for a deploy log. */
  summary: string;
}

interface Step extends Change {
  perform(): Promise<unknown>;
}

const SHOWN_CHARACTERS = 120;

function parse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  ...path: string[]
): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const issues = toIssues(parsed.error, path);
  throw new TenonError('INVALID_REQUEST', describeIssues(issues), { issues });
}

/** `found` is undefined for what does not exist yet. */
function stepFor(
  subject: Pick<Change, 'kind' | 'id'>,
  found: Difference[] | undefined,
  perform: Step['perform'],
): Step[] {
  if (found?.length === 0) return [];
  return [{ ...subject, action: found ? 'update' : 'create', differences: found ?? [], perform }];
}

function planExtension(tenon: Tenon, declared: Request<'define'>, existing: Contract[]): Step[] {
  const definition = parse(extensionDefinition, declared, 'extensions', declared.key);
  const { key: extensionKey, constraints } = definition;
  const subject = { kind: 'extension', id: extensionKey } as const;
  const current = existing.find((contract) => contract.key === extensionKey);
  if (!current) return stepFor(subject, undefined, () => tenon.define(definition));
  const fixed = differences(fixedPart(current), fixedPart(definition)).map(({ path }) => path);
  if (fixed.length > 0) {
    const message = `"${extensionKey}" is already defined, and these cannot change: ${fixed.join(', ')}. Use a new key.`;
    throw new TenonError('CONTRACT_IMMUTABLE', message);
  }
  const found = differences(current.constraints, { ...current.constraints, ...constraints }, 'constraints');
  return stepFor(subject, found, () => tenon.setLimits({ extensionKey, constraints }));
}

/** Only the server can tell whether the credential has changed, so its dry run decides. */
async function planApplication(
  tenon: Tenon,
  declared: ApplicationDeclaration,
  existing: Output<'applications/list'>,
): Promise<Step[]> {
  const { changes, ...next } = await tenon.applications.save({ ...declared, dryRun: true });
  const current = existing.find(({ name }) => name === declared.name);
  const compared = ({ endpoint, timeoutMs, protocol, tools }: typeof next): object => ({
    endpoint,
    timeoutMs,
    protocol,
    tools: tools.toSorted((left, right) => (left.name < right.name ? -1 : 1)),
  });
  const found = current && differences(compared(current), compared(next));
  if (changes.includes('credential')) found?.push({ path: 'credential' });
  return stepFor({ kind: 'application', id: declared.name }, found, () => tenon.applications.save(declared));
}

function normalized(access: AgentAccess, ...path: string[]): AgentAccess {
  const parsed = parse(agentAccess, access, ...path);
  return Array.isArray(parsed) ? [...new Set(parsed)].toSorted() : parsed;
}

async function readAssignments(
  tenon: Tenon,
  agentId: string,
  cursor?: string,
): Promise<[string, AgentAccess][]> {
  const { items, nextCursor } = await tenon.agents.assignments({ agentId, cursor, limit: 1000 });
  const rest = nextCursor ? await readAssignments(tenon, agentId, nextCursor) : [];
  return [...items.map(({ tenantId, access }): [string, AgentAccess] => [tenantId!, access]), ...rest];
}

async function planAccess(
  tenon: Tenon,
  declared: AgentDeclaration,
  current?: Output<'agents/get'>,
): Promise<Step[]> {
  const { agentId, access, tenants } = declared;
  const assign = (tenantId: string | null, before?: AgentAccess, wanted?: AgentAccess): Step[] => {
    const path =
      tenantId === null ? ['access'] : ['tenants', parse(id, tenantId, 'agents', agentId, 'tenants')];
    const after = wanted && normalized(wanted, 'agents', agentId, ...path);
    return stepFor({ kind: 'access', id: agentId }, differences(before, after, path.join('.')), () =>
      tenon.agents.assign({ agentId, tenantId, access: after ?? null }),
    );
  };
  const existing = new Map(tenants && current ? await readAssignments(tenon, agentId) : []);
  const named = Object.entries(tenants ?? {});
  const dropped = [...existing].filter(([tenantId]) => !Object.hasOwn(tenants!, tenantId));
  // In this order, no tenant has access in between that it has neither before nor after.
  return [
    ...named.flatMap(([tenantId, wanted]) => assign(tenantId, existing.get(tenantId), wanted)),
    ...(access ? assign(null, current?.defaultAccess ?? 'off', access) : []),
    ...dropped.flatMap(([tenantId, before]) => assign(tenantId, before)),
  ];
}

async function planAgent(tenon: Tenon, declared: AgentDeclaration): Promise<Step[]> {
  const { agentId, access: _access, tenants: _tenants, ...fields } = declared;
  const definition = parse(agentDefinition, fields, 'agents', parse(key, agentId, 'agents', 'agentId'));
  const current = await tenon.agents.get({ agentId }).catch((error: unknown) => {
    if (error instanceof TenonError && error.code === 'NOT_FOUND') return undefined;
    throw error;
  });
  const revision = current?.publishedRevision;
  const live = revision ? await tenon.agents.get({ agentId, revision }) : undefined;
  const publish = stepFor(
    { kind: 'agent', id: agentId },
    live && differences(live.definition, definition),
    async () => {
      const { revision: expectedRevision, fingerprint } = await tenon.agents.save({ agentId, ...definition });
      await tenon.agents.publish({ agentId, expectedRevision, fingerprint });
    },
  );
  return [...publish, ...(await planAccess(tenon, declared, current))];
}

/** What can be told from the declaration and the lists alone, before anything is changed. */
function* faultsOf(
  state: Required<DeclaredState>,
  contracts: Contract[],
  saved: Output<'applications/list'>,
): Generator<string> {
  const { extensions, applications, agents } = state;
  const names = [
    extensions.map((item) => item.key),
    applications.map((item) => item.name),
    agents.map((item) => item.agentId),
  ];
  for (const list of names) {
    for (const [name, uses] of Map.groupBy(list, String))
      if (uses.length > 1) yield `"${name}" is declared twice`;
  }
  const keys = new Set([...contracts, ...extensions].map((extension) => extension.key));
  const tools = new Map([...saved, ...applications].map((item) => [item.name, declarationsOf(item.tools)]));
  for (const { agentId, actions = [], tenantTools = [] } of agents) {
    for (const name of tenantTools)
      if (!keys.has(name)) yield `"${agentId}" names the unknown extension "${name}"`;
    for (const { application, tool } of actions) {
      if (!application || tools.get(application)?.some(({ name }) => name === tool)) continue;
      yield `"${agentId}" names "${tool}", which is not a tool of the application "${application}"`;
    }
  }
}

function describeChange(change: Change): string {
  const show = (value: unknown): string => {
    const text = value === undefined ? 'nothing' : stringifyJson(value);
    return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
  };
  const lines = change.differences.map((entry) =>
    'after' in entry
      ? `    ${entry.path}: ${show(entry.before)} → ${show(entry.after)}`
      : `    ${entry.path}`,
  );
  return [`${change.action === 'create' ? '+' : '~'} ${change.kind} ${change.id}`, ...lines].join('\n');
}

export async function apply(tenon: Tenon, state: DeclaredState, dryRun: boolean): Promise<Applied> {
  const { extensions = [], applications = [], agents = [] } = state;
  const [contracts, saved] = await Promise.all([
    tenon.request('extensions/list', {}),
    tenon.applications.list({}),
  ]);
  const steps = extensions.flatMap((extension) => planExtension(tenon, extension, contracts));
  for (const application of applications) steps.push(...(await planApplication(tenon, application, saved)));
  for (const agent of agents) steps.push(...(await planAgent(tenon, agent)));
  const faults = [...faultsOf({ extensions, applications, agents }, contracts, saved)];
  if (faults.length > 0) throw new TenonError('INVALID_REQUEST', `${faults.join('; ')}.`);

  if (!dryRun) for (const step of steps) await step.perform();
  const changes = steps.map(({ perform: _perform, ...change }) => change);
  return { changes, summary: changes.map(describeChange).join('\n') || 'No changes.' };
}
