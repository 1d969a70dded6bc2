// An application as a process of its own. Each call reports its stages to the parent, and waits at each for its word.
import { createServer } from 'node:http';
import { z } from 'zod';
import { createToolHandler, tool } from '../../sdk/index.ts';
import { CREDENTIAL, toListener } from './application.ts';

const waiting = new Map<string, (word: string) => void>();
process.on('message', ({ order, word }: { order: string; word: string }) => waiting.get(order)!(word));
process.on('disconnect', () => process.exit());

function reach(order: string, stage: string) {
  process.send!({ order, stage });
  return new Promise<string>((resolve) => waiting.set(order, resolve));
}

const send = fetch;
globalThis.fetch = async (url, init) => {
  const reply = await send(url, init);
  const order = JSON.parse(String(init!.body)).input.value?.placed;
  if (reply.ok && order && (await reach(order, 'finish committed')) === 'lose it') throw new Error('lost');
  return reply;
};

const placeOrder = tool({
  name: 'place_order',
  description: 'Places an order.',
  input: z.object({ order: z.string() }),
  async run({ order }, ctx) {
    await reach(order, 'received');
    await reach(order, 'committed');
    await ctx.finish({ placed: order });
    await reach(order, 'acknowledged');
  },
})();

createServer(toListener(createToolHandler({ tools: [placeOrder], credential: CREDENTIAL }))).listen(
  Number(process.argv[2]),
  '127.0.0.1',
  () => process.send!(placeOrder.declaration),
);
