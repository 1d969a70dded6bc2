import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { newId } from '../../infra/ids.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import * as chat from './model-protocols/chat.ts';
import * as messages from './model-protocols/messages.ts';
import {
  checkCommon,
  Refusal,
  refuseIf,
  type Answer,
  type Entry,
  type Failure,
  type Protocol,
  type Read,
} from './model-protocols/protocol.ts';
import * as responses from './model-protocols/responses.ts';

export const protocols: Protocol[] = ['openai', 'openai-chat', 'anthropic'];

const wires = { openai: responses, 'openai-chat': chat, anthropic: messages };
const paths = {
  '/v1/responses': 'openai',
  '/v1/chat/completions': 'openai-chat',
  '/v1/messages': 'anthropic',
};

/** One request, the same for every protocol. */
export interface ModelCall extends Read {
  protocol: Protocol;
  model: string;
  /** All system text. */
  instructions: string;
  /** The text of the user's last message. */
  prompt: string;
  /** The tool results since that message. */
  results: Extract<Entry, { type: 'result' }>[];
  /** The request as it was sent. */
  raw: string;
  body: Record<string, unknown>;
  headers: IncomingHttpHeaders;
  /** Resolves when the reply ends or the caller hangs up. */
  closed: Promise<unknown>;
}

export interface Reply {
  /** A list or a generator streams piece by piece. */
  text?: string | Iterable<string> | AsyncIterable<string>;
  reasoning?: string;
  refusal?: string;
  /** `name` is an offered tool's name or a part of it. `arguments` is JSON text as it is, or a value. */
  toolCalls?: { name: string; arguments?: unknown; id?: string }[];
  finish?: 'length';
  usage?: Partial<Answer['usage']>;
  /** Answers with this HTTP error. */
  error?: Failure;
  /** After the text: stays silent until the caller leaves, cuts the connection, or sends an error event. */
  after?: 'hang' | 'drop' | 'error';
}

export type Script = (call: ModelCall) => Reply | string | Promise<Reply | string>;

function toCall(
  protocol: Protocol,
  raw: string,
  request: IncomingMessage,
  closed: Promise<unknown>,
): ModelCall {
  const body = parseJson<Record<string, unknown>>(raw);
  refuseIf(!body.stream, 'This server only streams.');
  refuseIf(
    protocol === 'anthropic' && !request.headers['anthropic-version'],
    'anthropic-version is required.',
  );
  const { entries, tools } = wires[protocol].read(body);
  checkCommon({ entries, tools });
  const said = (role: string) =>
    entries.filter((entry) => entry.type === 'message').filter((entry) => entry.role === role);
  const last = said('user').at(-1);
  return {
    protocol,
    model: String(body.model),
    instructions: said('system')
      .map(({ text }) => text)
      .join('\n\n'),
    prompt: last?.text ?? '',
    results: entries.slice(entries.indexOf(last!) + 1).filter((entry) => entry.type === 'result'),
    entries,
    tools,
    raw,
    body,
    headers: request.headers,
    closed,
  };
}

function toAnswer(reply: Reply, call: ModelCall, response: ServerResponse): Answer {
  async function* pieces() {
    yield* typeof reply.text === 'string' ? [reply.text] : (reply.text ?? []);
    if (!reply.after) return;
    const failure = wires[call.protocol].error({ status: 500, message: 'The server had an error.' });
    if (reply.after === 'error') response.end(`event: error\ndata: ${JSON.stringify(failure)}\n\n`);
    if (reply.after === 'drop') response.write('\n', () => response.destroy());
    await call.closed;
  }
  const names = call.tools.map(({ name }) => name);
  return {
    model: call.model,
    reasoning: reply.reasoning,
    refusal: reply.refusal,
    text: reply.text !== undefined || reply.after ? pieces() : undefined,
    calls: (reply.toolCalls ?? []).map(({ name, arguments: input = {}, id = newId('call') }) => ({
      id,
      name: names.includes(name) ? name : (names.find((offered) => offered.includes(name)) ?? name),
      arguments: typeof input === 'string' ? input : stringifyJson(input),
    })),
    isCut: reply.finish === 'length',
    usage: { input: 100, cached: 0, output: 10, reasoning: 0, ...reply.usage },
  };
}

/**
 * A scripted model on loopback that speaks OpenAI Responses, Chat Completions and Anthropic Messages, and refuses
 * what those APIs refuse. It answers from `queue` while that holds anything, and otherwise from `script`.
 */
export async function startModelServer(script: Script = () => 'Hello.', apiKey = 'model-server-key') {
  async function answer(protocol: Protocol, request: IncomingMessage, response: ServerResponse) {
    const closed = new Promise((resolve) => response.on('close', resolve));
    const raw = await readText(request);
    const key = request.headers.authorization?.replace('Bearer ', '') ?? request.headers['x-api-key'];
    if (key !== apiKey) {
      return { status: 401, code: 'invalid_api_key', message: `Incorrect API key provided: ${key}` };
    }
    const call = toCall(protocol, raw, request, closed);
    model.requests.push(call);
    const next = model.queue.shift() ?? model.script;
    const scripted = typeof next === 'function' ? await next(call) : next;
    const reply = typeof scripted === 'string' ? { text: scripted } : scripted;
    if (reply.error) return reply.error;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for await (const piece of wires[protocol].stream(toAnswer(reply, call, response), call.body)) {
      if (response.destroyed || response.writableEnded) break;
      response.write(piece);
    }
    response.end();
  }

  const server = createServer({ noDelay: true, keepAliveTimeout: 60_000 }, async (request, response) => {
    const protocol: Protocol | undefined = paths[request.url!];
    if (!protocol || request.method !== 'POST') return void response.writeHead(404).end();
    const failure: Failure | undefined = await answer(protocol, request, response).catch((error: Error) => {
      model.refusals.push(error instanceof Refusal ? error.message : error.stack!);
      return { status: 400, message: error.message };
    });
    if (!failure) return;
    if (response.headersSent) return void response.destroy();
    if (failure.retryAfter !== undefined) response.setHeader('retry-after', failure.retryAfter);
    response.writeHead(failure.status, { 'content-type': 'application/json' });
    response.end(JSON.stringify(wires[protocol].error({ message: 'The request failed.', ...failure })));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const model = {
    url,
    apiKey,
    script,
    queue: [] as (Reply | string | Script)[],
    requests: [] as ModelCall[],
    /** Why requests were answered with 400, a script's own exceptions included. */
    refusals: [] as string[],
    /** Makes this the platform's model. An agent reaches the other protocols as `anthropic:NAME` and so on. */
    settings: (protocol: Protocol = 'openai', name = 'scripted') => ({
      TENON_MODEL: `${protocol}:${name}`,
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: apiKey,
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: apiKey,
    }),
    async close() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
  return model;
}

export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;
