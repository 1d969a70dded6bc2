import { sha256 } from '../../infra/ids.ts';
import { applicationLimits, callbackMethod, type CallbackRequest } from '../../sdk/contracts/application.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { formatBytes } from '../../sdk/contracts/limits.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { toEnding, type Ending } from './endings.ts';
import { callbackToken, endCall, findOpenCall, type OpenCall } from './open-call.ts';

const COUNT_EVENT = `
  with open as (select id from calls where id = $1 and state in ('claimed', 'sent') for share)
  update application_calls set callbacks = callbacks + 1, emitted = emitted || $2
  where id in (select id from open) and callbacks < $3 and octet_length(emitted || $2) <= $4 returning callbacks`;

function refused(): TenonError {
  return new TenonError('FORBIDDEN', 'This callback token is unknown, or its call has ended.');
}

/** The open call that a callback token is for. */
export async function authenticateCallback(services: GatewayServices, token: string): Promise<OpenCall> {
  const id = token.split('.', 1)[0]!;
  // Comparing hashes takes the same time however much of a guess is right.
  const call =
    sha256(token) === sha256(callbackToken(services.vault, id)) && (await findOpenCall(services, id));
  if (!call || call.protocol !== 'http-tool/v2' || !call.deadlineAt || call.deadlineAt < new Date())
    throw refused();
  return call;
}

function toEmitted(call: OpenCall, { input }: CallbackRequest): string {
  if (!input) return '';
  return `${call.redact(stringifyJson(input.status === 'ok' ? (input.content ?? input.value) : input))},`;
}

/** Commits the event, and only then gives its number as the acknowledgement. */
export async function acceptCallback(
  services: GatewayServices,
  call: OpenCall,
  request: CallbackRequest,
): Promise<number> {
  const { prepared } = services;
  if (!callbackMethod.safeParse(request.method).success) {
    throw new TenonError('FORBIDDEN', `This token grants only: ${callbackMethod.options.join(', ')}.`);
  }
  if (request.method === 'finish') {
    const ending: Ending = request.input ? toEnding(call, request.input) : { ok: true, output: 'null' };
    const event = await endCall(prepared, call.id, ending);
    if (!event) throw refused();
    return event;
  }

  const { emittedResults, replyBytes } = applicationLimits;
  const [counted] = await prepared<{ callbacks: number }>(COUNT_EVENT, [
    call.id,
    toEmitted(call, request),
    emittedResults,
    replyBytes,
  ]);
  if (counted) return counted.callbacks;
  if (!(await findOpenCall(services, call.id))) throw refused();
  throw new TenonError(
    'LIMIT_EXCEEDED',
    `A call may emit ${emittedResults} results, of ${formatBytes(replyBytes)} in all.`,
  );
}
