import type { Prepared } from '../../infra/database/database.ts';
import { mark } from '../../infra/telemetry/observe.ts';
import type { Protocol, ToolDeclaration } from '../../sdk/contracts/application.ts';
import type { CallIdentity } from '../../sdk/contracts/call-signature.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import type { Vault } from '../vault/vault.ts';
import { loadTools } from './catalogue.ts';
import type { Ending } from './endings.ts';
import { credentialBinding } from './registration.ts';

interface Row extends Omit<CallIdentity, 'user'> {
  id: string;
  state: 'claimed' | 'sent';
  toolName: string;
  toolRevision: number;
  input: string;
  sequence: number;
  conversationId: string;
  sideEffectFree: boolean;
  endUser: string | null;
  deadlineAt: Date | null;
  applicationId: string;
  name: string;
  endpoint: string;
  credential: string;
  timeoutMs: number;
  protocol: Protocol;
  revision: number;
}

/** A call that has not ended, with its application's current address and opened credential. */
export interface OpenCall extends Row, CallIdentity {
  tool: ToolDeclaration;
  /** Removes the credential and the callback token, should the application echo them. */
  redact(text: string): string;
}

const FIND_OPEN = `
  select c.id, c.state, c.tenant_id as "tenantId", c.tool as "toolName", c.version as "toolRevision", c.input,
    d.sequence, d.conversation_id as "conversationId", d.operation_key as "operationKey",
    d.side_effect_free as "sideEffectFree", d.end_user as "endUser", d.deadline_at as "deadlineAt",
    a.id as "applicationId", a.name, a.endpoint, a.credential, a.timeout_ms as "timeoutMs", a.protocol, a.revision
  from calls c join application_calls d using (id) join applications a on a.id = c.subject_id
  where c.id = $1 and c.state in ('claimed', 'sent')`;

/** It is derived, so nothing is stored, and it is worth something only while its call is open. */
export function callbackToken(vault: Vault, callId: string): string {
  return `${callId}.${vault.digest('callback', callId)}`;
}

export async function findOpenCall(
  { db, prepared, vault }: GatewayServices,
  id: string,
): Promise<OpenCall | undefined> {
  const [row] = await prepared<Row>(FIND_OPEN, [id]);
  if (!row) return undefined;
  const toolAt = async (revision: number): Promise<(ToolDeclaration & { revision: number }) | undefined> =>
    (await loadTools(db, row.applicationId, revision)).find(({ name }) => name === row.toolName);
  // Some handlers compare descriptions too, so the latest wording of the contract is sent.
  const current = await toolAt(row.revision);
  const tool = current?.revision === row.toolRevision ? current : (await toolAt(row.toolRevision))!;

  const credential = await vault.open(row.credential, credentialBinding(row.applicationId));
  const secrets = [credential, JSON.stringify(credential).slice(1, -1), callbackToken(vault, id)];
  const user =
    row.endUser &&
    parseJson<CallIdentity['user']>(await vault.open(row.endUser, { owner: id, field: 'user' }));
  const redact = (text: string): string =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, '[REDACTED]'), text);
  return { ...row, tool, credential, user: user || undefined, redact };
}

const END = `
  with ended as (
    update calls set state = $3, error_code = $4, result = $5, output = $6,
      duration_ms = extract(epoch from now() - started_at) * 1000
    where id = $1 and state = any($2) returning id, duration_ms
  )
  update application_calls set end_user = null, callbacks = callbacks + 1 from ended
  where application_calls.id = ended.id returning callbacks, duration_ms as ms, pg_notify('tenon', ended.id)`;

/**
 * The one conditional update through which finish, reply, deadline and cancel race.
 * The winner gets the number of this event in the call.
 */
export async function endCall(
  prepared: Prepared,
  id: string,
  ending: Ending,
  from: Row['state'][] = ['claimed', 'sent'],
): Promise<number | undefined> {
  const errorCode = ending.ok ? null : ending.error.code;
  const result = stringifyJson({ ...ending, output: undefined, logs: [] });
  const state = errorCode === 'OUTCOME_UNKNOWN' ? 'unknown' : 'done';
  const values = [id, from, state, errorCode, result, ending.ok ? ending.output : null];
  const [ended] = await prepared<{ callbacks: number; ms: number }>(END, values);
  if (ended) mark({ kind: 'call', name: 'application', callId: id, errorCode, seconds: ended.ms / 1000 });
  return ended?.callbacks;
}
