import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import OpenAI from 'openai';
import { WebSocket } from 'ws';
import { createAgentClient } from '../../../sdk/index.ts';
import { userToken } from '../../support/agents.ts';
import { launchBrowser } from '../../support/browser.ts';
import { tenon, type Bench } from '../bench.ts';
import { measure, work } from '../measure.ts';
import { milliseconds, type Row } from '../table.ts';
import { EXTENSION, quotes } from '../tools.ts';
import { agentOf, Answer, converse, greeting, quotesAgent, untilFirstText, type Side } from '../turns.ts';

async function overWebSocket(bench: Bench): Promise<Side> {
  const { url, pid } = await bench.get(tenon);
  const { token, usual } = await bench.get(quotesAgent);
  const socket = new WebSocket(`${url}/v1/responses`, { headers: { authorization: `Bearer ${token}` } });
  bench.resources.defer(() => socket.terminate());
  await once(socket, 'open');
  let answer: Answer;
  socket.on('message', (message) => answer.receive(JSON.parse(String(message))));
  socket.on('close', () => answer.ended.reject(new Error('The socket closed.')));
  return {
    pid,
    ask(fields) {
      socket.send(JSON.stringify({ type: 'response.create', ...usual, ...fields }));
      return (answer = new Answer());
    },
  };
}

function gather(events: AsyncIterable<{ type: string }>) {
  const answer = new Answer();
  Array.fromAsync(events, (event) => answer.receive(event)).catch(answer.ended.reject);
  return answer;
}

async function throughSdk(bench: Bench): Promise<Side> {
  const { url, pid } = await bench.get(tenon);
  const { token, usual } = await bench.get(quotesAgent);
  const client = createAgentClient({ url, token, agentId: usual.model, endUser: usual.end_user });
  return { pid, ask: ({ input }) => gather(client.createConversation().prepareResponse(input).stream()) };
}

async function throughOpenAi(bench: Bench): Promise<Side> {
  const { url, pid } = await bench.get(tenon);
  const { token, usual } = await bench.get(quotesAgent);
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: token });
  return { pid, ask: (fields) => gather(client.responses.stream({ ...usual, ...fields })) };
}

/** Runs in the page. May press Send first. Answers once the frame that shows this text has been drawn. */
async function untilShown({ text, sends }: { text: string; sends?: boolean }) {
  const chat = document.querySelector('tenon-chat')!.shadowRoot!;
  if (sends) chat.querySelector<HTMLElement>('.submit')!.click();
  const last = () => chat.querySelector('.turn:last-child .prose')?.textContent;
  while (!last()?.startsWith(text)) await new Promise(requestAnimationFrame);
  await new Promise((resolve) => setTimeout(resolve));
}

/** A host's page, on another origin, in which Ada has opened a conversation of this many messages. */
async function inWidget(bench: Bench, messages: number) {
  const { url, owner, pid } = await bench.get(tenon);
  await using site = createServer((request, response) => {
    if (request.url === '/token') return response.end(JSON.stringify({ token }));
    const options = `data-agent-id="${agent.usual.model}" data-token-url="/token"`;
    response.setHeader('content-type', 'text/html');
    response.end(`<!doctype html><script src="${url}/widget/v1/loader.js" ${options}></script>`);
  });
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://localhost:${(site.address() as AddressInfo).port}`;
  await bench.get(quotes);
  const agent = await agentOf(bench, { tenantTools: [EXTENSION], allowedOrigins: [origin] });
  const [token, turns] = [await userToken(owner), messages / 2];
  await converse(agent, turns);

  await using browser = await launchBrowser();
  const page = await browser.newPage({ reducedMotion: 'reduce' });
  await page.goto(origin);
  for (const name of ['Open chat', 'Past conversations', /^getQuote S0/])
    await page.getByRole('button', { name }).first().click();
  const answers = page.locator('.prose');
  await answers.last().waitFor();
  const reloading = work({
    async send() {
      await page.reload({ waitUntil: 'domcontentloaded' });
      await page.evaluate('Tenon.widget.then(() => {})');
      await page.evaluate(untilShown, { text: greeting.answer(turns - 1) });
    },
    check: async () => assert.equal(await answers.count(), turns),
  });
  const reload = await measure({ tenon: reloading }, { count: 5 });
  const sending = work({
    pid,
    prepare: (turn) => page.getByRole('textbox').fill(greeting.input(turn)),
    send: (turn) => page.evaluate(untilShown, { text: `S${turn}`, sends: true }),
    async check(_shown, turn) {
      await page.locator('.submit:has(.send)').waitFor();
      assert.equal(await answers.last().innerText(), greeting.answer(turn));
    },
  });
  const note = `a reload shows them all in ${milliseconds(reload.tenon.medianMs)}`;
  return { ...(await measure({ tenon: sending }, { count: 15 })), note };
}

const clients = { WebSocket: overWebSocket, 'the SDK': throughSdk, 'the openai client': throughOpenAi };

export const turnClientRows: Row[] = [
  ...Object.entries(clients).map(([name, connect]) => ({
    name: `turn through ${name}, first text`,
    run: async (bench: Bench) =>
      measure({ tenon: untilFirstText(await connect(bench), greeting) }, { seconds: 2 }),
  })),
  { name: 'turn in the widget after 200 messages, first text drawn', run: (bench) => inWidget(bench, 200) },
];
