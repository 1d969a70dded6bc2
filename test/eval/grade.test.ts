import { afterAll, expect, test } from 'vitest';
import { generationScript, json } from '../support/generation.ts';
import { startModelServer } from '../support/model-server.ts';
import { startTenon } from '../support/stack.ts';
import { startApis } from './apis.ts';
import { grade } from './grade.ts';
import { tasks } from './tasks.ts';

// This tests the grader. A scripted model says nothing about how well generation works.
const [model, apis] = await Promise.all([startModelServer(), startApis(tasks)]);
const tenon = await startTenon({ ...model.settings(), TENON_TENANT_ROUTES: apis.routes });
afterAll(() => Promise.all([tenon.stop(), model.close(), apis[Symbol.asyncDispose]()]));

const evidence = [{ source: 'documentation', index: 0, quote: 'X-Kelp-Key' }];
const example = {
  input: { symbol: 'ABC' },
  responses: [{ method: 'GET', url: 'https://api.kelp.test/v1/quote', body: { quote: { last: '12.50' } } }],
};
const plan = json({
  status: 'ready',
  reply: 'Done.',
  name: 'Kelp',
  summary: '',
  authentication: { type: 'API key', evidence },
  network: { allowedHosts: ['api.kelp.test'] },
  setupSchema: [{ key: 'key', label: 'Key', type: 'secret', required: true, hosts: ['api.kelp.test'] }],
  operations: [
    {
      key: 'quote',
      name: 'Quote',
      description: '',
      steps: 'Read it.',
      inputSchema: {},
      outputSchema: {},
      evidence,
      example,
    },
  ],
});
const code = `export default async ({ symbol }, ctx) => {
  const url = 'https://api.kelp.test/v1/quote?symbol=' + encodeURIComponent(symbol);
  const { quote } = await ctx.http.request({ url, headers: { 'X-Kelp-Key': ctx.credentials.key } });
  return { price: Number(quote.last) };
}`;

test.each([
  ['a right tool passes', code, undefined],
  [
    'a wrong request fails',
    code.replace('encodeURIComponent', ''),
    'the API never received GET https://api.kelp.test/v1/quote?symbol=M%26M as documented',
  ],
  ['a memorised answer fails', code.replace('quote.last', '12.5'), 'the tool returned {"price":12.5}'],
])('%s', async (_name, written, fault) => {
  model.script = generationScript({ plan, code: written });
  expect(await grade(tenon.owner, tasks[0], apis.received)).toBe(fault);
});
