import assert from 'node:assert/strict';
import { z } from 'zod';
import { createToolHandler, tool } from '../../../sdk/index.ts';
import { CREDENTIAL, toListener } from '../../support/application.ts';
import { API_HOST, describeApi, quoteOf } from '../api.ts';
import { api, tenon, type Bench } from '../bench.ts';
import { measure, work, type Load } from '../measure.ts';
import { plainAiSdk, temporalAiSdk } from '../peers/ai-sdk.ts';
import { milliseconds, type Row } from '../table.ts';
import { EXTENSION, extension, importQuotes, testAndPublish } from '../tools.ts';
import {
  agentOf,
  converse,
  greeting,
  lookup,
  quotesAgent,
  quoting,
  scriptedModel,
  untilEnd,
  untilFirstText,
  type Answer,
  type Question,
} from '../turns.ts';

const PEER = 'Temporal AI SDK';

function compare(timed: typeof untilEnd, question: Question, load: Load) {
  return async (bench: Bench) => {
    const peer = await bench.get(temporalAiSdk);
    const sides = {
      tenon: timed(await bench.get(quotesAgent), question),
      floor: timed(await bench.get(plainAiSdk), question),
      peer: peer && timed(peer, question),
    };
    return measure(sides, load);
  };
}

export const comparedTurnRows: Row[] = [
  {
    name: 'turn with a tool call, 32 callers',
    by: 'perSecond',
    target: { peer: PEER, times: 3 },
    run: compare(untilEnd, quoting, { callers: 32, seconds: 12, warmUpSeconds: 8 }),
  },
  {
    name: 'turn, first text',
    target: { peer: PEER, times: 2 },
    run: compare(untilFirstText, greeting, { seconds: 6 }),
  },
  {
    name: 'turn, first text after a tool call',
    target: { peer: PEER, times: 2 },
    run: compare(untilFirstText, quoting, { seconds: 9 }),
  },
];

async function applicationAgent(bench: Bench) {
  const findQuote = tool({
    name: 'findQuote',
    description: 'The price of a share.',
    input: z.object({ symbol: z.string() }),
    run: ({ symbol }, context) => context.finish(quoteOf(symbol)),
  });
  const application = { tools: [findQuote()], credential: CREDENTIAL };
  (await bench.get(api)).pages.set('/tools', toListener(createToolHandler(application)));
  const { owner } = await bench.get(tenon);
  await owner.applications.save({ name: 'broker', endpoint: `https://${API_HOST}/tools`, ...application });
  return agentOf(bench, { actions: [{ application: 'broker', tool: 'findQuote', approval: 'never' }] });
}

/** Each tool is a quote from another exchange. */
async function publishExchanges(bench: Bench, tenantId: string, first: number, count: number) {
  const { pages } = await bench.get(api);
  const document = JSON.parse(describeApi(`https://${API_HOST}`));
  const { get } = document.paths['/quote'];
  document.paths = {};
  for (let index = first; index < first + count; index++) {
    const summary = `The latest price of a share on exchange ${index}, with its currency.`;
    document.paths[`/exchanges/${index}`] = { get: { ...get, operationId: `exchange${index}`, summary } };
    pages.set(`/exchanges/${index}`, (request, response) => {
      const quote = quoteOf(request.url!.split('=')[1]);
      response.setHeader('content-type', 'application/json').end(JSON.stringify(quote));
    });
  }
  const tools = await bench.get(extension);
  const { resources, ...draft } = await importQuotes(tools, { tenantId, document: JSON.stringify(document) });
  const testing = work({
    send: (turn) =>
      tools.authoring.test({
        ...draft.target,
        expectedRevision: draft.expectedRevision,
        resource: resources[turn].key,
        input: { symbol: 'ACME' },
      }),
    check: (result) => assert(result.ok),
  });
  await measure({ tenon: testing }, { callers: 8, count });
  await testAndPublish(tools, { ...draft, resources: [] });
}

function amongTools(count: number): Row {
  return {
    name: `turn with ${count.toLocaleString('en')} tools, first text after a search and a call`,
    async run(bench) {
      const tenantId = `tools-${count}`;
      for (let first = 0; first < count; first += 500) await publishExchanges(bench, tenantId, first, 500);
      const agent = await agentOf(bench, { tenantTools: [EXTENSION] }, tenantId);
      return measure({ tenon: untilFirstText(agent, lookup('exchange321')) });
    },
  };
}

function lateIn(turns: number): Row {
  return {
    name: `turn ${turns.toLocaleString('en')} of a conversation, first text`,
    async run(bench) {
      const agent = await bench.get(quotesAgent);
      const previous_response_id = await converse(agent, turns - 1);
      return measure({ tenon: untilFirstText(agent, greeting, { previous_response_id }) });
    },
  };
}

/** Times other turns while `count` are in the middle of their answers, and then lets those finish. */
async function amongOpenStreams(bench: Bench, count: number) {
  const [model, agent] = [await bench.get(scriptedModel), await bench.get(quotesAgent)];
  const tenants = await Promise.all(
    Array.from({ length: 8 }, (_, id) => agentOf(bench, {}, `streams-${id}`)),
  );
  const release = Promise.withResolvers<void>();
  async function* slowly(prompt: string) {
    yield prompt;
    await release.promise;
    yield ' is done.';
  }
  const answers: Answer[] = [];
  const opening = work({
    prepare: () => model.queue.push(({ prompt }) => ({ text: slowly(prompt) })),
    send: (turn) => (answers[turn] = tenants[turn % 8].ask({ input: `S${turn}` })).firstText.promise,
    check: (answer, turn) => assert.equal(answer.text, `S${turn}`),
  });
  const start = performance.now();
  try {
    await measure({ tenon: opening }, { callers: 16, count });
    assert.equal(answers.length, count);
    const note = `opening them took ${milliseconds(performance.now() - start)}`;
    return { ...(await measure({ tenon: untilFirstText(agent, greeting) }, { seconds: 8 })), note };
  } finally {
    release.resolve();
    // An attempt that Temporal had taken for dead would have written its first word again.
    await Promise.all(answers.map((answer, turn) => answer.check(`S${turn} is done.`)));
  }
}

export const turnRows: Row[] = [
  {
    name: 'turn, first text after an application call',
    run: async (bench) =>
      measure({ tenon: untilFirstText(await applicationAgent(bench), lookup('findQuote')) }),
  },
  amongTools(500),
  lateIn(200),
  { name: 'turn among 1,000 open streams, first text', run: (bench) => amongOpenStreams(bench, 1000) },
];

/** Ten times the usual size. These take minutes to set up, so they run only when named. */
export const largeTurnRows: Row[] = [amongTools(5000), lateIn(2000)];
