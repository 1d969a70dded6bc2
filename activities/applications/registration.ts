import { sql } from 'kysely';
import { newId } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import { checkAgainstSchema } from '../../infra/schema-check.ts';
import type { ToolDeclaration } from '../../sdk/contracts/application.ts';
import { TenonError, type Issue } from '../../sdk/contracts/error.ts';
import { canonicalJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import type { Application } from '../../sdk/contracts/operations/applications.ts';
import { contractChanges } from '../../sdk/contracts/tool-contract.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import type { Binding } from '../vault/vault.ts';
import {
  findApplications,
  noSuchApplication,
  type ApplicationTool,
  type SavedApplication,
} from './catalogue.ts';

type Registration = Input<'applications/save'>;

export function credentialBinding(applicationId: string): Binding {
  return { owner: applicationId, field: 'credential' };
}

function toDeclaration({ revision: _revision, ...declaration }: ApplicationTool): ToolDeclaration {
  return declaration;
}

function describe({
  id,
  name,
  endpoint,
  timeoutMs,
  protocol,
  revision,
  tools,
  updatedAt,
}: SavedApplication): Application {
  return {
    id,
    name,
    endpoint,
    timeoutMs,
    protocol,
    revision,
    tools: tools.map(toDeclaration),
    updatedAt: updatedAt.toISOString(),
  };
}

function* attempt(path: string, check: () => unknown): Generator<Issue> {
  try {
    check();
  } catch (error) {
    yield { path, code: 'invalid_value', message: (error as Error).message };
  }
}

function* registrationIssues(
  { egress }: GatewayServices,
  { endpoint, protocol, tools }: Registration,
): Generator<Issue> {
  yield* attempt('endpoint', () => egress.account.check(endpoint));
  const names = new Set<string>();
  for (const [index, { name, inputSchema, outputSchema = {}, options = {} }] of tools.entries()) {
    const at = `tools[${index}]`;
    if (names.has(name)) yield { path: `${at}.name`, code: 'duplicate', message: `"${name}" is used twice` };
    names.add(name);
    yield* attempt(`${at}.inputSchema`, () => checkAgainstSchema(inputSchema, 'null'));
    yield* attempt(`${at}.outputSchema`, () => checkAgainstSchema(outputSchema, 'null'));
    if (protocol === 'http-tool/v1' && stringifyJson(options) !== '{}') {
      yield { path: `${at}.options`, code: 'invalid_value', message: 'Only http-tool/v2 carries options' };
    }
  }
}

/** The tools as they will be stored, and the names of those that are new, gone or different. */
function compareTools(
  before: SavedApplication | undefined,
  declared: ToolDeclaration[],
): [ApplicationTool[], string[]] {
  const old = new Map(before?.tools.map((tool) => [tool.name, tool]));
  const changed: string[] = [];
  const tools = declared.map((tool) => {
    const previous = old.get(tool.name);
    old.delete(tool.name);
    if (!previous || canonicalJson(toDeclaration(previous)) !== canonicalJson(tool)) changed.push(tool.name);
    const isSameContract = previous && contractChanges(previous, tool).length === 0;
    return { ...tool, revision: isSameContract ? previous.revision : (before?.revision ?? 0) + 1 };
  });
  return [tools, [...changed, ...old.keys()]];
}

export async function saveApplication(
  services: GatewayServices,
  caller: Caller,
  input: Registration,
): Promise<Output<'applications/save'>> {
  const issues = [...registrationIssues(services, input).take(limits.issues)];
  if (issues.length > 0) throw new TenonError('INVALID_REQUEST', describeIssues(issues), { issues });

  const { db, vault } = services;
  const { accountId } = caller;
  const { name, endpoint, timeoutMs, protocol } = input;
  return db.transaction().execute(async (transaction) => {
    // There may be no row to lock yet.
    await sql`select pg_advisory_xact_lock(hashtext(${`application ${accountId} ${name}`}))`.execute(
      transaction,
    );
    const [before] = await findApplications({ db: transaction }, accountId, [name]);
    const id = before?.id ?? newId('app');
    const [tools, changedTools] = compareTools(before, input.tools);
    const old = before && {
      ...before,
      credential: await vault.open(before.credential, credentialBinding(id)),
    };
    const fields = (['endpoint', 'credential', 'timeoutMs', 'protocol'] as const).filter(
      (field) => old?.[field] !== input[field],
    );
    const changes = before ? [...fields, ...changedTools.map((tool) => `tools.${tool}`)] : ['created'];
    if (before && changes.length === 0) return { ...describe(before), changes };

    const revision = (before?.revision ?? 0) + (!before || changedTools.length > 0 ? 1 : 0);
    const credential = vault.seal(input.credential, credentialBinding(id));
    const row = {
      id,
      accountId,
      name,
      endpoint,
      credential,
      timeoutMs,
      protocol,
      revision,
      updatedAt: new Date(),
    };
    if (!input.dryRun) {
      await transaction
        .insertInto('applications')
        .values(row)
        .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
        .execute();
      if (revision !== before?.revision) {
        await transaction
          .insertInto('applicationRevisions')
          .values({ applicationId: id, revision, tools: stringifyJson(tools) })
          .execute();
      }
      await audit(transaction, caller, {
        action: 'application.saved',
        subjectId: id,
        details: { name, endpoint, revision, changes },
      });
    }
    return { ...describe({ ...row, tools }), changes };
  });
}

export async function listApplications(platform: Platform, caller: Caller): Promise<Application[]> {
  return (await findApplications(platform, caller.accountId)).map(describe);
}

export async function inspectApplication(
  platform: Platform,
  caller: Caller,
  { name }: Input<'applications/inspect'>,
): Promise<Application> {
  const [application] = await findApplications(platform, caller.accountId, [name]);
  if (!application) throw noSuchApplication();
  return describe(application);
}

export function deleteApplication(
  { db }: Platform,
  caller: Caller,
  { name }: Input<'applications/delete'>,
): Promise<Output<'applications/delete'>> {
  return db.transaction().execute(async (transaction) => {
    const { id } = await transaction
      .deleteFrom('applications')
      .where('accountId', '=', caller.accountId)
      .where('name', '=', name)
      .returning('id')
      .executeTakeFirstOrThrow(noSuchApplication);
    await audit(transaction, caller, { action: 'application.deleted', subjectId: id, details: { name } });
    return { ok: true };
  });
}
