import { newId } from '../../infra/ids.ts';
import type { Platform } from '../../infra/platform.ts';
import type { CallIdentity } from '../../sdk/contracts/call-signature.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { ExecutionError } from '../../sdk/contracts/execution.ts';
import { JsonText, parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { dedupeKeyOf, requestHashOf, type Call } from '../calls/call.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { noSuchApplication } from './catalogue.ts';
import { unanswered, type Ending } from './endings.ts';
import { endCall } from './open-call.ts';

export interface ApplicationCall extends Pick<CallIdentity, 'tenantId' | 'user'> {
  accountId: string;
  userHash?: string;
  conversationId: string;
  responseId: string;
  idempotencyKey: string;
  application: string;
  tool: string;
  /** The tool's revision, as `findApplications` gave it. */
  revision: number;
  input: JsonText;
  sideEffectFree?: boolean;
}

/** `emitted` holds what the tool reported along the way, as the model is to read it. */
export type ApplicationResult = (
  | { ok: true; output: JsonText; content?: string }
  | { ok: false; error: ExecutionError }
) & {
  emitted: unknown[];
};

// No process holds this claim: its workflow does. The lease only clears one whose workflow never ran.
const PREPARE = `
  with call as (
    insert into calls (id, account_id, tenant_id, user_hash, mode, subject_id, tool, version, parent_id,
      dedupe_key, request_hash, input, state, lease_expires_at)
    select $1, $2, $3, $4, 'application', id, $6, $7, $8, $9, $10, $11, 'claimed', now() + interval '7 days'
    from applications where account_id = $2 and name = $5
    on conflict (dedupe_key) where dedupe_key is not null do update set mode = excluded.mode
    returning id
  ), earlier as (
    select operation_key, state from application_calls join calls using (id)
    where conversation_id = $12 and account_id = $2 and request_hash = $10 and (state = 'unknown' or error_code is null)
    order by sequence desc limit 1
  ), details as (
    insert into application_calls (id, conversation_id, operation_key, side_effect_free, end_user)
    select id, $12, coalesce((select operation_key from earlier where state = 'unknown'), id), $13, $14 from call
    on conflict do nothing
  )
  select id from call`;

/** Records a call, once for each key, and gives the id of its workflow. */
export async function prepareApplicationCall(
  { prepared, vault }: GatewayServices,
  request: ApplicationCall,
): Promise<string> {
  const { accountId, tenantId, userHash, application, tool, user, sideEffectFree = false } = request;
  const id = newId('call');
  const call: Call = { ...request, mode: 'application', subjectId: application, input: request.input.text };
  const [saved] = await prepared<{ id: string }>(PREPARE, [
    id,
    accountId,
    tenantId,
    userHash,
    application,
    tool,
    request.revision,
    request.responseId,
    dedupeKeyOf(call),
    requestHashOf(call),
    call.input,
    request.conversationId,
    sideEffectFree,
    user && vault.seal(stringifyJson(user), { owner: id, field: 'user' }),
  ]);
  if (!saved) throw noSuchApplication();
  return saved.id;
}

/** Ends a call that nobody will wait for. One that has ended keeps its result. */
export async function stopApplicationCall({ prepared }: Platform, id: string): Promise<void> {
  const why = 'The call was stopped.';
  const stopped: Ending = { ok: false, error: { code: 'CANCELLED', source: 'platform', message: why } };
  if (!(await endCall(prepared, id, stopped, ['claimed']))) {
    await endCall(prepared, id, unanswered({ sideEffectFree: false }, 'CANCELLED', why));
  }
}

/** Also aborts their requests, in whichever process sent them. */
export async function cancelApplicationCalls(platform: Platform, responseId: string): Promise<void> {
  const open = await platform.prepared<{ id: string }>(
    `select id from calls where parent_id = $1 and mode = 'application' and state in ('claimed', 'sent')`,
    [responseId],
  );
  await Promise.all(open.map(({ id }) => stopApplicationCall(platform, id)));
}

/** For after the call's workflow has closed. If that was terminated, the call is ended here. */
export async function readApplicationResult(platform: Platform, id: string): Promise<ApplicationResult> {
  const [row] = await platform.prepared<{
    state: string;
    result: string | null;
    output: string;
    emitted: string;
  }>('select state, result, output, emitted from calls join application_calls using (id) where id = $1', [
    id,
  ]);
  if (!row) throw new TenonError('NOT_FOUND', 'There is no such call.');
  if (row.state === 'claimed' || row.state === 'sent') {
    await stopApplicationCall(platform, id);
    return readApplicationResult(platform, id);
  }
  const ending = row.result
    ? parseJson<Ending>(row.result)
    : unanswered({ sideEffectFree: false }, 'TIMEOUT', 'Tenon was interrupted during the call.');
  const emitted = parseJson<unknown[]>(`[${row.emitted.slice(0, -1)}]`);
  return ending.ok
    ? { ok: true, output: new JsonText(row.output), content: ending.content, emitted }
    : { ok: false, error: ending.error, emitted };
}
