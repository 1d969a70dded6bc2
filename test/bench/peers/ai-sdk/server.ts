import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { createOpenAI } from '@ai-sdk/openai';
import { defaultSettingsMiddleware, wrapProvider } from 'ai';

/** Like Tenon, it asks the provider to store nothing. */
export const provider = wrapProvider({
  provider: createOpenAI(),
  languageModelMiddleware: defaultSettingsMiddleware({
    settings: { providerOptions: { openai: { store: false } } },
  }),
});

export async function getQuote(symbol: string) {
  const headers = { 'x-api-key': process.env.API_KEY! };
  return (await fetch(`${process.env.API_URL}/quote?symbol=${symbol}`, { headers })).json();
}

/** Streams each answer as the few Responses events that the benchmark reads, and tells the parent its port. */
export async function serve(answer: (prompt: string) => AsyncIterable<string>) {
  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    const send = (event: object) => response.write(`data: ${JSON.stringify(event)}\n\n`);
    const { input } = (await json(request)) as { input: string };
    try {
      for await (const delta of answer(input)) send({ type: 'response.output_text.delta', delta });
      send({ type: 'response.completed', response: {} });
    } catch (error) {
      send({ type: 'error', message: String(error) });
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  process.send!((server.address() as AddressInfo).port);
}
