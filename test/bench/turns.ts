import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { Agent } from 'undici';
import type { Request } from '../../sdk/index.ts';
import { publishAgent } from '../support/agents.ts';
import type { ModelCall, Reply } from '../support/model-server.ts';
import { model, tenon, type Bench } from './bench.ts';
import { work } from './measure.ts';
import { EXTENSION, quotes } from './tools.ts';

/** Between the turns of a lone caller, so that what a side does after one answer does not delay the next. */
const PAUSE_MS = 25;
const WORDS = ' is what I found, and I am glad to look up more.'.split(/(?= )/);

/** One kind of turn: what the user says, and what the whole answer must be. */
export interface Question {
  input(turn: number): string;
  answer(turn: number): string;
}

export const greeting: Question = {
  input: (turn) => `say S${turn}`,
  answer: (turn) => `S${turn}${WORDS.join('')}`,
};

/** The model passes the symbol to this tool, and answers with what the tool said. */
export const lookup = (tool: string): Question => ({
  input: (turn) => `${tool} S${turn}`,
  answer: (turn) => `S${turn} at 101.25${WORDS.join('')}`,
});

export const quoting = lookup('getQuote');

function obey({ prompt, results, tools }: ModelCall): Reply {
  const [wish, symbol] = prompt.split(' ');
  if (wish === 'say') return { text: [symbol, ...WORDS] };
  const quote = results.map(({ output }) => JSON.parse(output)).find(({ price }) => price);
  if (quote) return { text: [`${quote.symbol} at ${quote.price}`, ...WORDS] };
  const isOffered = tools.some(({ name }) => name === wish);
  const call = isOffered
    ? { name: wish, arguments: { symbol } }
    : { name: 'discoverAvailableActions', arguments: { query: wish } };
  return { toolCalls: [call] };
}

/** The model of every side. It answers at once. */
export async function scriptedModel(bench: Bench) {
  const server = await bench.get(model);
  server.script = (call) => {
    server.requests.length = 0;
    return obey(call);
  };
  return server;
}

/** Gathers one turn's events, from any transport. */
export class Answer {
  readonly firstText = Promise.withResolvers<Answer>();
  readonly ended = Promise.withResolvers<{ id: string }>();
  text = '';

  constructor() {
    // A failure reaches whoever waits for either.
    this.ended.promise.catch(this.firstText.reject);
  }

  receive(event: { type: string; delta?: string; response?: { id: string } }) {
    const { type, delta, response } = event;
    if (type === 'response.output_text.delta') {
      this.text += delta;
      this.firstText.resolve(this);
    } else if (type === 'response.completed' && this.text) this.ended.resolve(response!);
    else if (/^(?:error|response\.(?:completed|failed|incomplete))$/.test(type))
      this.ended.reject(new Error(JSON.stringify(event)));
  }

  async check(expected: string) {
    const response = await this.ended.promise;
    assert.equal(this.text, expected);
    return response;
  }
}

/** Something that takes turns. */
export interface Side {
  pid: number;
  ask(fields: { input: string; previous_response_id?: string }): Answer;
}

const client = async (bench: Bench) => bench.resources.adopt(new Agent(), (agent) => agent.destroy());

/** Streams each turn from `POST /v1/responses`. */
export async function overHttp(bench: Bench, server: { url: string; pid: number }, token = '', usual = {}) {
  const agent = await bench.get(client);
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  async function stream(body: string, answer: Answer) {
    const reply = await agent.request({
      origin: server.url,
      path: '/v1/responses',
      method: 'POST',
      headers,
      body,
    });
    if (reply.statusCode !== 200) throw new Error(await reply.body.text());
    const parser = createParser({
      onEvent: ({ data }) => data !== '[DONE]' && answer.receive(JSON.parse(data)),
    });
    for await (const text of reply.body.setEncoding('utf8')) parser.feed(text);
    answer.ended.reject(new Error('The stream ended before its response did.'));
  }
  return {
    pid: server.pid,
    ask(fields) {
      const answer = new Answer();
      stream(JSON.stringify({ ...usual, ...fields, stream: true }), answer).catch(answer.ended.reject);
      return answer;
    },
  } satisfies Side;
}

/** Publishes an agent, and asks it with a tenant's execution key. */
export async function agentOf(bench: Bench, definition: Partial<Request<'agents/save'>>, tenantId = 'acme') {
  await bench.get(scriptedModel);
  const stack = await bench.get(tenon);
  const { token } = await stack.owner.issueKey({ tenantId, role: 'execute' });
  const usual = { model: await publishAgent(stack.owner, definition), end_user: { id: 'ada' } };
  return { token, usual, ...(await overHttp(bench, stack, token, usual)) };
}

/** An agent that has the tools which the `run` rows time. */
export async function quotesAgent(bench: Bench) {
  await bench.get(quotes);
  return agentOf(bench, { tenantTools: [EXTENSION] });
}

export function untilFirstText({ pid, ask }: Side, question: Question, fields = {}) {
  return work({
    pid,
    prepare: () => setTimeout(PAUSE_MS),
    send: (turn) => ask({ ...fields, input: question.input(turn) }).firstText.promise,
    check: (answer, turn) => answer.check(question.answer(turn)),
  });
}

export function untilEnd({ pid, ask }: Side, question: Question) {
  return work({
    pid,
    async send(turn) {
      const answer = ask({ input: question.input(turn) });
      await answer.firstText.promise;
      await answer.ended.promise;
      return answer;
    },
    check: (answer, turn) => answer.check(question.answer(turn)),
  });
}

/** Every fourth turn calls a tool. Gives the id of the last response. */
export async function converse({ ask }: Side, turns: number) {
  let id: string | undefined;
  for (let turn = 0; turn < turns; turn++) {
    const question = turn % 4 === 0 ? quoting : greeting;
    const input = question.input(turn) + ' and here is some background to it'.repeat(15);
    ({ id } = await ask({ input, previous_response_id: id }).check(question.answer(turn)));
  }
  return id;
}
