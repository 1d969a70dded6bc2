import { sql, type SelectQueryBuilder } from 'kysely';
import type { Tables } from '../../infra/database/database.ts';
import { sha256 } from '../../infra/ids.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { canonicalJson } from '../../sdk/contracts/json.ts';
import type { ResponseRequest } from '../../sdk/contracts/response-request.ts';
import type { AgentResponse } from '../../sdk/contracts/responses.ts';
import type { Caller } from '../accounts/caller.ts';
import { verifyClaims } from '../agents/admission.ts';
import type { Admission, Claims } from '../agents/types.ts';
import { createTurn, type Hashes } from './new-turn.ts';
import { readResponse } from './read.ts';
import { ownerOf } from './sealing.ts';
import type { TurnBody, TurnServices } from './types.ts';
import { checkUserRequest } from './user-limits.ts';

export interface Sending extends Pick<Claims, 'header'> {
  idempotencyKey?: string;
  /** The client says that it has sent this request before, and got no answer that it could use. */
  isRetry?: boolean;
}

export interface Started {
  response: AgentResponse;
  /** Whether an earlier request with the same idempotency key started it. */
  isRepeat: boolean;
}

export function claimsOf(body: ResponseRequest, header: Claims['header']): Claims {
  return {
    agentId: body.model,
    tenantId: body.tenant_id ?? undefined,
    endUser: body.end_user ?? undefined,
    actions: body.actions,
    tenantTools: body.tenant_tools,
    header,
  };
}

function hashesOf(
  { vault }: TurnServices,
  caller: Caller,
  { turn }: Admission,
  body: ResponseRequest,
  key?: string,
): Hashes {
  const owner = ownerOf(turn);
  // Whether the answer is streamed, and how the owner is named, make no other turn of it.
  const { stream: _stream, tenant_id: _tenant, end_user: _user, ...asked } = body;
  return {
    dedupeKey: key === undefined ? null : vault.digest('response key', owner + key),
    requestHash: vault.digest(
      'response',
      sha256(canonicalJson([owner, key === undefined && caller.id, asked])),
    ),
  };
}

function responses({
  db,
}: TurnServices): SelectQueryBuilder<Tables, 'responses', { id: string; requestHash: string }> {
  return db.selectFrom('responses').select(['id', 'requestHash']);
}

/** The same caller's identical turn, if that is still running or has only just ended. */
function findRetried(services: TurnServices, { requestHash }: Hashes): Promise<{ id: string } | undefined> {
  return responses(services)
    .where('requestHash', '=', requestHash)
    .where(sql<boolean>`coalesce(completed_at, now()) > now() - interval '20 seconds'`)
    .orderBy('id', 'desc')
    .limit(1)
    .executeTakeFirst();
}

async function findRepeated(
  services: TurnServices,
  { dedupeKey, requestHash }: Hashes,
): Promise<AgentResponse | undefined> {
  const earlier = await responses(services)
    .where('dedupeKey', '=', dedupeKey)
    .executeTakeFirst()
    .catch((error: unknown) => {
      services.log.warn({ error }, 'could not look up an idempotency key');
      const message =
        'Tenon cannot tell whether this turn has started. Send the same request with the same key.';
      throw new TenonError('IDEMPOTENCY_STATE_UNAVAILABLE', message, { retryAfter: 1 });
    });
  if (!earlier) return undefined;
  if (earlier.requestHash !== requestHash) {
    throw new TenonError('IDEMPOTENCY_CONFLICT', 'This idempotency key was used for a different request.');
  }
  const response = await readResponse(services, earlier.id);
  if (!response) {
    const message = 'The turn with this key has ended, and its response was not stored.';
    throw new TenonError('IDEMPOTENCY_CONFLICT', message, { responseId: earlier.id });
  }
  if (response.status !== 'failed') return response;
  const message = `The turn with this key failed with ${response.error!.code}. To try again, use a new key.`;
  throw new TenonError('IDEMPOTENT_RESPONSE_FAILED', message, aboutResponse(response));
}

/** The fields that tie an error to its turn. */
export function aboutResponse(
  response: AgentResponse,
): Pick<TenonError, 'responseId' | 'conversationId' | 'lookupOutcomes'> {
  return {
    responseId: response.id,
    conversationId: response.conversation_id,
    lookupOutcomes: response.lookup_outcomes,
  };
}

/** Starts a turn, or finds the one that this request has started already. */
export async function startTurn(
  services: TurnServices,
  caller: Caller,
  body: TurnBody,
  sending: Sending,
): Promise<Started> {
  if (caller.kind === 'user-token') checkUserRequest(body);
  const { admission, allowTurn } = await verifyClaims(services, caller, claimsOf(body, sending.header));
  const hashes = hashesOf(services, caller, admission, body, sending.idempotencyKey);
  const retried = sending.isRetry && !hashes.dedupeKey && (await findRetried(services, hashes));
  const joined = retried && (await readResponse(services, retried.id));
  if (joined) return { response: joined, isRepeat: false };
  try {
    await allowTurn();
    return { response: await createTurn(services, caller, admission, body, hashes), isRepeat: false };
  } catch (error) {
    // A repeat cannot be stored, so only a request that was refused needs to look for its first sending.
    const response = hashes.dedupeKey && (await findRepeated(services, hashes));
    if (!response) throw error;
    return { response, isRepeat: true };
  }
}
