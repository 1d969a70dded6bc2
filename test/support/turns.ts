import { EventSourceParserStream } from 'eventsource-parser/stream';
import { expect } from 'vitest';
import type { Environment } from '../../infra/config.ts';
import type { AgentResponse, ResponseEvent } from '../../sdk/contracts/responses.ts';
import { publishAgent } from './agents.ts';
import { startModelServer, type ModelCall } from './model-server.ts';
import { startTenon } from './stack.ts';
import { API_HOST, publishTool } from './tools.ts';
import { startUpstream } from './upstream.ts';

export const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** Calls the tools that the user's message names, as in "use read write", and then repeats their results. */
export function obey({ prompt, results }: ModelCall) {
  if (results.length > 0) return { text: ['Results: ', results.map(({ output }) => output).join(' | ')] };
  if (!prompt.startsWith('use ')) return { text: ['You said: ', prompt] };
  const names = prompt.split(' ').slice(1);
  return { toolCalls: names.map((name) => ({ name, arguments: { item: 'pen' } })) };
}

export function textOf({ output }: AgentResponse) {
  return output
    .flatMap((item) => (item.type === 'message' ? item.content : []))
    .map((part) => (part.type === 'refusal' ? part.refusal : part.text))
    .join('');
}

export async function* eventsOf(reply: Response): AsyncGenerator<ResponseEvent> {
  expect(reply.headers.get('content-type')).toContain('text/event-stream');
  const frames = reply.body!.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { event: type, data } of frames) {
    if (data === '[DONE]') return;
    const event = JSON.parse(data);
    expect(type).toBe(event.type);
    yield event;
  }
  throw new Error('The stream ended without [DONE].');
}

/** Reads up to the first event of this type, and leaves the stream open. */
export async function readUntil(stream: AsyncGenerator<ResponseEvent>, type: ResponseEvent['type']) {
  const events = [];
  while (events.at(-1)?.type !== type) events.push((await stream.next()).value ?? expect.fail(`no ${type}`));
  return events;
}

interface Sending {
  token?: string;
  headers?: Record<string, string>;
}

/** Plain HTTP against one API process. A request is by default for Ada of `acme`, with the owner's key. */
export function turnsAt({ url, ownerKey }: { url: string; ownerKey: string }, model: string) {
  const send = (path: string, body: object | undefined, { token = ownerKey, headers }: Sending = {}) =>
    fetch(`${url}/v1/responses${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
      body: body && JSON.stringify(body),
    });
  const post = (body: object, sending?: Sending) =>
    send('', { model, tenant_id: 'acme', end_user: { id: 'ada' }, ...body }, sending);
  return {
    send,
    post,
    async create(body: object, sending?: Sending): Promise<AgentResponse> {
      const response = await (await post(body, sending)).json();
      expect(response.error).toBeNull();
      return response;
    },
    stream: async (body: object, sending?: Sending) =>
      eventsOf(await post({ ...body, stream: true }, sending)),
    resume: async (id: string, after = -1, sending?: Sending) =>
      eventsOf(await send(`/${id}?stream=true&starting_after=${after}`, undefined, sending)),
    /** The status and error of a request that must be refused. */
    async refusal(body: object, sending?: Sending) {
      const reply = await post(body, sending);
      return {
        status: reply.status,
        shouldRetry: reply.headers.get('x-should-retry'),
        ...(await reply.json()).error,
      };
    },
  };
}

/** A scripted model that obeys, and the API behind the tools `read` and `write`. */
export async function startRemotes() {
  const model = await startModelServer(obey);
  const api = await startUpstream([API_HOST], ({ url }) => ({ did: url.pathname.slice(1) }));
  return {
    model,
    api,
    settings: { ...model.settings(), TENON_TENANT_ROUTES: api.routes },
    writes: () => api.requests.filter(({ method }) => method === 'POST'),
    close: () => Promise.all([model.close(), api.close()]),
  };
}

/** A Tenon with an agent that has `acme`'s two tools. */
export async function startAgent(settings: Environment = {}) {
  const remotes = await startRemotes();
  const tenon = await startTenon({ ...remotes.settings, ...settings });
  const tool = await publishTool(tenon.owner);
  const agentId = await publishAgent(tenon.owner, { tenantTools: ['tools'] });
  const { answer } = remotes.api;
  const turns = turnsAt(tenon, agentId);
  return {
    ...remotes,
    ...turns,
    tenon,
    tool,
    agentId,
    /** Starts a turn whose model says one word and then stays silent. */
    async hangingTurn(body = {}, sending: Sending = {}) {
      remotes.model.queue.push({ text: 'Thinking', after: 'hang' });
      const events = await turns.stream({ input: 'Hi', ...body }, sending);
      const [{ response }] = await readUntil(events, 'response.output_text.delta');
      return { events, response, cancel: () => turns.send(`/${response.id}/cancel`, {}) };
    },
    /** For `beforeEach`. */
    reset() {
      remotes.api.answer = answer;
      for (const list of [remotes.api.requests, remotes.model.requests, remotes.model.queue]) list.length = 0;
    },
    async stop() {
      await remotes.close();
      await tenon.stop();
    },
  };
}
