import { watch } from '../../infra/database/watch.ts';
import type { Platform } from '../../infra/platform.ts';
import { persist } from '../calls/persist.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { stopApplicationCall } from './calls.ts';
import { timedOut, unanswered, type Ending } from './endings.ts';
import { endCall, findOpenCall, type OpenCall } from './open-call.ts';
import { post } from './request.ts';

// A read stays claimed, and so is sent again after a crash. The lease ends a write whose workflow is gone.
const BEGIN = `
  with begun as (
    update calls set state = $2, request = $3, lease_expires_at = $4::timestamptz + interval '10 seconds'
    where id = $1 and state = 'claimed' returning id
  )
  update application_calls set deadline_at = $4, emitted = '' where id in (select id from begun) returning id`;

/** Resolves with the error code, or null, once something else has ended the call. */
function endedElsewhere(
  { notifications, prepared }: Platform,
  id: string,
  signal: AbortSignal,
): Promise<string | null> {
  async function read(): Promise<string | null | undefined> {
    const [call] = await prepared<{ isOpen: boolean; errorCode: string | null }>(
      `select state in ('claimed', 'sent') as "isOpen", error_code as "errorCode" from calls where id = $1`,
      [id],
    );
    return call?.isOpen ? undefined : call ? call.errorCode : 'NOT_FOUND';
  }
  // An outage of the database must not cost the reply that is on its way.
  return watch(notifications, id, () => read().catch(() => undefined), { signal });
}

async function sendAndWait(
  services: GatewayServices,
  call: OpenCall,
  deadline: Date,
): Promise<Ending | undefined> {
  const [request, waiting] = [new AbortController(), new AbortController()];
  const elsewhere = endedElsewhere(services, call.id, waiting.signal).then((errorCode) => {
    // After its finish, the application may go on until it replies.
    if (errorCode) request.abort();
    return undefined;
  });
  return Promise.race([post(services, call, deadline, request.signal), elsewhere]).finally(() =>
    waiting.abort(),
  );
}

/** An activity. True when the call has ended; false when an earlier attempt sent it and its reply is lost. */
export async function sendApplicationCall(services: GatewayServices, id: string): Promise<boolean> {
  const call = await findOpenCall(services, id);
  if (!call) return stopApplicationCall(services, id).then(() => true);
  const deadline = new Date(Date.now() + call.timeoutMs);
  const { origin, pathname } = new URL(call.endpoint);
  const values = [id, call.sideEffectFree ? 'claimed' : 'sent', `POST ${origin}${pathname}`, deadline];
  if ((await services.prepared(BEGIN, values)).length === 0) return false;

  const ending = await sendAndWait(services, call, deadline);
  if (ending) await persist(() => endCall(services.prepared, id, ending));
  return true;
}

/** An activity. The reply went with the worker that sent the call, but a finish can still come. */
export async function awaitApplicationFinish(services: GatewayServices, id: string): Promise<void> {
  const call = await findOpenCall(services, id);
  if (!call) return stopApplicationCall(services, id);
  if (call.protocol === 'http-tool/v1') {
    await endCall(
      services.prepared,
      id,
      unanswered(call, 'HTTP_NETWORK_ERROR', 'Tenon was interrupted before the reply came.'),
    );
    return;
  }
  const timeLeft = AbortSignal.timeout(Math.max(0, call.deadlineAt!.getTime() - Date.now()));
  await endedElsewhere(services, id, timeLeft).catch(() => endCall(services.prepared, id, timedOut(call)));
}
