import { sql } from 'kysely';
import type { Database } from '../../infra/database/database.ts';
import type { Platform } from '../../infra/platform.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import {
  defaultConstraints,
  fixedPart,
  type Constraints,
  type Contract,
} from '../../sdk/contracts/extension.ts';
import { schemaIssues } from '../../sdk/contracts/json-schema.ts';
import { canonicalJson, parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { limits } from '../../sdk/contracts/limits.ts';
import type { Input } from '../../sdk/contracts/operations.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import { audit } from './audit.ts';
import type { Caller } from './caller.ts';

function toContract(row: { definition: string; constraints: string }): Contract {
  return { ...parseJson<Contract>(row.definition), constraints: parseJson<Constraints>(row.constraints) };
}

export async function getContract(db: Database, accountId: string, key: string): Promise<Contract> {
  const row = await db
    .selectFrom('extensions')
    .selectAll()
    .where('accountId', '=', accountId)
    .where('key', '=', key)
    .executeTakeFirst();
  if (!row) throw new TenonError('NOT_FOUND', `There is no extension "${key}". Create it with define.`);
  return toContract(row);
}

export async function listContracts({ db }: Platform, caller: Caller): Promise<Contract[]> {
  const rows = await db
    .selectFrom('extensions')
    .selectAll()
    .where('accountId', '=', caller.accountId)
    .orderBy('key')
    .execute();
  return rows.map(toContract);
}

/** Repeating a definition changes nothing, so a host can run it at every start without undoing `set-limits`. */
export async function defineExtension(
  { db }: Platform,
  caller: Caller,
  input: Input<'define'>,
): Promise<Contract> {
  const issues = (['inputSchema', 'outputSchema'] as const)
    .flatMap((name) => (input[name] ? schemaIssues(input[name], [name]) : []))
    .slice(0, limits.issues);
  if (issues.length > 0) throw new TenonError('INVALID_REQUEST', describeIssues(issues), { issues });

  const { accountId } = caller;
  const constraints = { ...defaultConstraints, ...input.constraints };
  return db.transaction().execute(async (transaction) => {
    const created = await transaction
      .insertInto('extensions')
      .values({
        accountId,
        key: input.key,
        definition: stringifyJson(input),
        constraints: stringifyJson(constraints),
      })
      .onConflict((conflict) => conflict.doNothing())
      .returning('key')
      .executeTakeFirst();
    if (created) await audit(transaction, caller, { action: 'extension.defined', subjectId: input.key });

    const saved = await transaction
      .selectFrom('extensions')
      .selectAll()
      .where('accountId', '=', accountId)
      .where('key', '=', input.key)
      .executeTakeFirstOrThrow();
    const [first, current] = [parseJson<Input<'define'>>(saved.definition), toContract(saved)];
    if (canonicalJson(fixedPart(first)) !== canonicalJson(fixedPart(input))) {
      throw new TenonError(
        'CONTRACT_IMMUTABLE',
        `"${input.key}" is already defined with other capabilities or schemas. Use a new key.`,
      );
    }
    const knownLimits = [{ ...defaultConstraints, ...first.constraints }, current.constraints];
    if (
      !knownLimits.some((known) => canonicalJson({ ...known, ...input.constraints }) === canonicalJson(known))
    ) {
      throw new TenonError(
        'CONTRACT_IMMUTABLE',
        `"${input.key}" is already defined with other limits. Change them with set-limits.`,
      );
    }
    return current;
  });
}

export function setLimits({ db }: Platform, caller: Caller, input: Input<'set-limits'>): Promise<Contract> {
  const { extensionKey } = input;
  return db.transaction().execute(async (transaction) => {
    await transaction
      .updateTable('extensions')
      .set({ constraints: sql`(constraints::jsonb || ${stringifyJson(input.constraints)}::jsonb)::text` })
      .where('accountId', '=', caller.accountId)
      .where('key', '=', extensionKey)
      .execute();
    const contract = await getContract(transaction, caller.accountId, extensionKey);
    await audit(transaction, caller, {
      action: 'extension.limits-set',
      subjectId: extensionKey,
      details: input.constraints,
    });
    return contract;
  });
}
