import { currentTraceparent } from '../../infra/telemetry/observe.ts';
import {
  applicationLimits,
  applicationReply,
  callbackMethod,
  type ApplicationReply,
  type Invocation,
} from '../../sdk/contracts/application.ts';
import { signCall } from '../../sdk/contracts/call-signature.ts';
import { parseJson, parseUntrustedJson, stringifyJson } from '../../sdk/contracts/json.ts';
import { formatBytes } from '../../sdk/contracts/limits.ts';
import { EgressError } from '../egress/error.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { notSent, timedOut, toEnding, unanswered, type Ending } from './endings.ts';
import { callbackToken, type OpenCall } from './open-call.ts';

export const CALLBACK_PATH = '/callbacks/application';

function toInvocation({ settings, vault }: GatewayServices, call: OpenCall, deadline: Date): Invocation {
  const { name, description, inputSchema, outputSchema, options = {} } = call.tool;
  const callback = {
    url: settings.TENON_PUBLIC_URL + CALLBACK_PATH,
    token: callbackToken(vault, call.id),
    methods: callbackMethod.options,
  };
  return {
    contract: call.protocol,
    sessionId: call.conversationId,
    environment: call.name,
    sequence: call.sequence,
    tool: { name, description, inputSchema, outputSchema },
    input: parseJson(call.input),
    deadlineAtMs: deadline.getTime(),
    ...(call.protocol === 'http-tool/v2' && { options, callback }),
  };
}

function parseReply(body: Buffer): ApplicationReply | undefined {
  try {
    return applicationReply.parse(parseUntrustedJson(new TextDecoder().decode(body)));
  } catch {
    return undefined;
  }
}

/** In v2 a result travels only by callback, so this ending counts only if no finish came first. */
function readReply(call: OpenCall, status: number, body: Buffer): Ending {
  if (status !== 200)
    return unanswered(call, 'HTTP_ERROR', `The application answered with status ${status}.`);
  const reply = parseReply(body);
  if (reply?.type === 'failure') return toEnding(call, { status: 'error', error: reply });
  const isV1 = call.protocol === 'http-tool/v1';
  if (reply?.type === 'success' && isV1) return toEnding(call, { status: 'ok', value: reply.value });
  const why =
    reply?.type === 'completed' && !isV1
      ? 'The application answered, but no finish reached Tenon.'
      : `The application's reply is not one of ${call.protocol}.`;
  return unanswered(call, 'HTTP_INVALID_RESPONSE', why);
}

/** Posts the call, once, and says what its reply comes to. The request ends at the deadline or at `stop`. */
export async function post(
  services: GatewayServices,
  call: OpenCall,
  deadline: Date,
  stop: AbortSignal,
): Promise<Ending> {
  const body = stringifyJson(toInvocation(services, call, deadline));
  if (Buffer.byteLength(body) > applicationLimits.requestBytes) {
    return notSent(
      'LIMIT_EXCEEDED',
      `A request to an application may be ${formatBytes(applicationLimits.requestBytes)} at most.`,
    );
  }
  const traceparent = currentTraceparent();
  const headers = {
    ...(traceparent && { traceparent }),
    'content-type': 'application/json',
    authorization: `Bearer ${call.credential}`,
    ...(await signCall(call.credential, call.id, call, body)),
  };
  const signal = AbortSignal.any([stop, AbortSignal.timeout(Math.max(0, deadline.getTime() - Date.now()))]);
  try {
    const request = {
      url: call.endpoint,
      method: 'POST',
      headers,
      body,
      signal,
      maxBytes: applicationLimits.replyBytes,
    };
    const reply = await services.egress.account.request(request);
    return readReply(call, reply.status, reply.body);
  } catch (error) {
    if (!(error instanceof EgressError)) throw error;
    if (!error.sent)
      return notSent(error.reason === 'denied' ? 'HTTP_REQUEST_DENIED' : 'HTTP_NETWORK_ERROR', error.message);
    return error.reason === 'aborted'
      ? timedOut(call)
      : unanswered(call, 'HTTP_NETWORK_ERROR', error.message);
  }
}
