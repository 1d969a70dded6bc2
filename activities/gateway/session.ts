import { addAbortListener } from 'node:events';
import type { HttpFailure, RequestPreview } from '../../sdk/contracts/execution.ts';
import type { HttpRequest } from '../../sdk/contracts/http-request.ts';
import { EgressError } from '../egress/error.ts';
import type { EgressResponse } from '../egress/send.ts';
import { compose } from './compose.ts';
import { Credentials, type Credential } from './credentials.ts';
import { approvedOrigin, egressFor } from './destination.ts';
import { maskUrl, toHttpFailure, toPreview } from './diagnostics.ts';
import { GatewayFailure, invalidRequest, isSuccess, toFailure } from './failure.ts';
import { Filler } from './filler.ts';
import { grantToken } from './grants.ts';
import { readAnyReply, redactAnyJson } from './large-values.ts';
import { parseRequest } from './request-schema.ts';
import type {
  Connection,
  GatewayReply,
  GatewayServices,
  GatewaySession,
  SessionOptions,
  WriteState,
} from './session-types.ts';
import type { WireRequest } from './signing.ts';
import { exchangeToken, type TokenContext, type TokenDemand } from './token-exchange.ts';

const KEPT_FAILURES = 5;
const LARGE_REPLY_BYTES = 16 * 1024;
const METHOD_OVERRIDES = ['x-http-method-override', 'x-http-method', 'x-method-override'];

/** The request that a failure is reported for, filled in as far as it got. */
type Attempt = Pick<HttpFailure, 'request'>;

/** Many servers let a header or `_method` turn a GET into something else. */
function isWrite({ method, headers, url }: WireRequest): boolean {
  const overrides = [...METHOD_OVERRIDES.map((name) => headers[name]), ...url.searchParams.getAll('_method')];
  return [method, ...overrides].some((name) => name !== undefined && !/^(?:GET|HEAD)$/i.test(name));
}

function outcomeUnknown(why: string): GatewayFailure {
  return new GatewayFailure('OUTCOME_UNKNOWN', `${why} Check the service before trying again.`);
}

class Session implements GatewaySession {
  readonly credentials: Record<string, string>;
  readonly failures: HttpFailure[] = [];
  httpCalls = 0;
  acceptedWrites = 0;
  preview: RequestPreview | undefined;
  readonly #context: TokenContext;
  readonly #options: SessionOptions;
  readonly #tokens = new Map<string, Promise<string>>();
  readonly #writes = { inFlight: 0, answered: 0, unknown: 0 };
  readonly #stop = new AbortController();
  readonly #deadline: NodeJS.Timeout;
  readonly #cancellation: Disposable | undefined;
  #closed = false;

  constructor(services: GatewayServices, connection: Connection, options: SessionOptions) {
    const credentials = new Credentials(connection, options.delegatedToken);
    this.credentials = credentials.placeholders;
    this.#context = { services, connection, credentials, userHash: options.userHash };
    this.#options = options;
    const { timeoutMs } = options.constraints;
    const stop = (code: 'TIMEOUT' | 'CANCELLED', message: string) => () =>
      this.#stop.abort(new GatewayFailure(code, message));
    this.#deadline = setTimeout(
      stop('TIMEOUT', `The run passed its limit of ${timeoutMs} ms.`),
      timeoutMs,
    ).unref();
    this.#cancellation =
      options.signal && addAbortListener(options.signal, stop('CANCELLED', 'The run was cancelled.'));
  }

  get writeState(): WriteState {
    const { inFlight, answered, unknown } = this.#writes;
    if (unknown > 0 || (inFlight > 0 && this.#closed)) return 'unknown';
    if (inFlight > 0) return 'in-flight';
    return answered > 0 ? 'answered' : 'none';
  }

  redactText(text: string): string {
    return this.#context.credentials.redactor.text(text);
  }

  redactJson(json: string): Promise<string> {
    return redactAnyJson(json, this.#context.credentials.redactor);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#deadline);
    this.#cancellation?.[Symbol.dispose]();
    this.#stop.abort(ENDED);
  }

  async request(requestJson: string): Promise<GatewayReply> {
    let refuse: (() => Promise<GatewayReply>) | undefined;
    const reply = await this.#answer(async (attempt) => {
      const request = parseRequest(requestJson);
      attempt.request = { method: request.method ?? 'GET', url: request.url };
      const response = await this.#perform(request, attempt);
      const { redactor } = this.#context.credentials;
      const read = (checksJson: boolean): Promise<string> =>
        readAnyReply({ response, request, checksJson }, redactor, this.#stop.signal);
      if (!this.#options.callerParses || response.body.length < LARGE_REPLY_BYTES) return read(true);
      refuse = () => this.#answer(() => read(true), attempt);
      return read(false);
    });
    return reply.ok && refuse ? { ...reply, refuse } : reply;
  }

  exchange(key: string): Promise<GatewayReply> {
    return this.#answer(async () => {
      if (!this.#tokens.has(key)) {
        const placeholder = this.#issueToken(key);
        this.#tokens.set(key, placeholder);
        placeholder.catch(() => this.#tokens.delete(key));
      }
      return JSON.stringify(await this.#tokens.get(key));
    });
  }

  async #answer(work: (attempt: Attempt) => Promise<string>, attempt: Attempt = {}): Promise<GatewayReply> {
    try {
      this.#stop.signal.throwIfAborted();
      return { ok: true, json: await work(attempt) };
    } catch (thrown) {
      const wasStopped = thrown instanceof EgressError && thrown.reason === 'aborted';
      const { code, message, fields } = toFailure(wasStopped ? this.#stop.signal.reason : thrown);
      const placed = new GatewayFailure(code, message, { ...attempt, ...fields });
      const failure = toHttpFailure(placed, this.#context.credentials.redactor);
      if (this.failures.push(failure) > KEPT_FAILURES) this.failures.shift();
      const details = { http: [failure], ...(fields.connection && { connection: fields.connection }) };
      return { ok: false, error: { code, message: failure.message, source: failure.source, details } };
    }
  }

  #countCall(): void {
    const { maxHttpCalls } = this.#options.constraints;
    if (this.httpCalls >= maxHttpCalls) {
      throw new GatewayFailure(
        'HTTP_CALL_LIMIT',
        `A run may make at most ${maxHttpCalls} HTTP calls (maxHttpCalls).`,
      );
    }
    this.httpCalls++;
  }

  async #perform(request: HttpRequest, attempt: Attempt): Promise<EgressResponse> {
    const { connection, credentials } = this.#context;
    const origin = approvedOrigin(connection, request.url);
    const filler = new Filler(credentials, origin.hostname, ['request']);
    const wire = await compose(origin, request, filler);
    attempt.request = { method: wire.method, url: wire.url.href };
    const changesData = isWrite(wire);
    if (changesData && this.#options.readOnly) {
      throw new GatewayFailure(
        'HTTP_REQUEST_DENIED',
        'This resource is read-only, so it may send only GET and HEAD.',
      );
    }
    this.#countCall();
    if (changesData && this.#options.previewWrites) {
      this.preview ??= toPreview(wire, credentials.redactor);
      throw new GatewayFailure('HTTP_REQUEST_DENIED', 'The write was previewed, and not sent.');
    }
    const isRead = !changesData || this.#options.sideEffectFree;
    const response = await (isRead ? this.#send(wire) : this.#write(wire));
    if (response.status !== 401) return response;

    const sent = [...filler.used];
    const renewals = Promise.all(sent.map(([credential]) => credential.renew?.()));
    if (isRead) {
      await renewals;
      const isRenewed = sent.some(([credential, value]) => credential.value !== value);
      return isRenewed ? this.#send(await compose(origin, request, filler)) : response;
    }
    // A write is never sent again. The new token serves the next call, and only a dead grant says more than the 401.
    await renewals.catch((error: unknown) => {
      if (toFailure(error).code === 'CONNECTION_REQUIRED') throw error;
    });
    return response;
  }

  #send(wire: WireRequest, onSend?: () => void): Promise<EgressResponse> {
    const { services, connection } = this.#context;
    return egressFor(services, connection).request({ ...wire, signal: this.#stop.signal, onSend });
  }

  async #write(wire: WireRequest): Promise<EgressResponse> {
    const { redactor } = this.#context.credentials;
    const writes = this.#writes;
    // Otherwise a retry loop in tool code would send it twice.
    if (writes.unknown > 0)
      throw outcomeUnknown('This write was not sent, because an earlier one got no reply.');
    this.#stop.signal.throwIfAborted();
    await this.#options.beforeWrite({ method: wire.method, url: maskUrl(wire.url.href, redactor) });
    let left = false;
    try {
      const response = await this.#send(wire, () => {
        left = true;
        writes.inFlight++;
      });
      writes.answered++;
      if (isSuccess(response.status)) this.acceptedWrites++;
      return response;
    } catch (error) {
      if (!left || !(error instanceof EgressError)) throw error;
      writes[error.response ? 'answered' : 'unknown']++;
      if (error.response && isSuccess(error.response.status)) this.acceptedWrites++;
      if (error.response) throw error;
      throw outcomeUnknown(`${error.message} The write may or may not have taken effect.`);
    } finally {
      if (left) writes.inFlight--;
    }
  }

  /** Counts as one call whether or not the cache has the token, so that a tool that passes warm also passes cold. */
  async #issueToken(key: string): Promise<string> {
    const { connection, credentials } = this.#context;
    const { tokenExchanges = [], oauth = [] } = connection.artifact;
    const recipe = [...tokenExchanges, ...oauth].find((candidate) => candidate.key === key);
    if (!recipe)
      throw invalidRequest(`There is no token exchange or OAuth flow with the key ${JSON.stringify(key)}.`);
    this.#countCall();
    const limits = { key, hosts: recipe.tokenHosts, usage: 'request' } as const;
    if (this.#options.tokens) return credentials.add({ ...limits, value: this.#options.tokens[key] });
    const obtain = (demand: TokenDemand): Promise<string> =>
      this.#untilStopped(
        'tokenUrl' in recipe
          ? grantToken(this.#context, recipe, demand, this.#stop.signal)
          : exchangeToken(this.#context, recipe, demand),
      );
    let renewal: Promise<void> | undefined;
    const token: Credential = {
      ...limits,
      value: await obtain({ fresh: this.#options.freshTokens }),
      renew: () =>
        (renewal ??= obtain({ refused: token.value }).then((value) => {
          credentials.redactor.track(value);
          token.value = value;
        })),
    };
    return credentials.add(token);
  }

  /** Ends the wait with the run. The work itself goes on. */
  async #untilStopped<Value>(work: Promise<Value>): Promise<Value> {
    const { signal } = this.#stop;
    const stopped = Promise.withResolvers<never>();
    using _listener = addAbortListener(signal, () => stopped.reject(signal.reason));
    return await Promise.race([work, stopped.promise]);
  }
}

/** Made once, since every run ends this way and an error's stack is costly. */
const ENDED = new GatewayFailure('CANCELLED', 'The run has ended.');

/** Close it when the run ends. */
export function openSession(
  services: GatewayServices,
  connection: Connection,
  options: SessionOptions,
): GatewaySession {
  return new Session(services, connection, options);
}
