import { randomBytes } from 'node:crypto';
import { createInterface } from 'node:readline/promises';
import { serve } from '@hono/node-server';
import { createAgentClient, Tenon, type ResponseItem } from '@tenon/sdk';
import { Hono } from 'hono';
import { AGENT, deploy } from './deploy.ts';
import { addSampleData } from './sample-data.ts';
import { Store } from './store.ts';
import { createHandler, createTools } from './tools.ts';

const port = Number(process.env.PORT ?? 3000);
const credential = randomBytes(32).toString('hex');
const store = new Store(':memory:');
addSampleData(store);
setInterval(() => store.writeReports(), 5000).unref();

const handler = createHandler(store, credential);
const app = new Hono().post('/agent-tools', (context) => handler(context.req.raw));
const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port, overrideGlobalObjects: false });
await deploy(new Tenon(), {
  endpoint: `http://localhost:${port}/agent-tools`,
  credential,
  tools: createTools(store),
});

const client = createAgentClient({ agentId: AGENT, tenantId: 'north', endUser: { id: 'north-rep' } });
const conversation = client.createConversation();
let awaitingApproval: string[] = [];

function print(item: ResponseItem): void {
  if (item.type === 'mcp_call') console.log(`  ${item.name}: ${item.status}`);
  if (item.type === 'mcp_approval_request') console.log(`Run ${item.name} ${item.arguments}? (yes/no)`);
  if (item.type === 'message')
    console.log(item.content.map((part) => ('text' in part ? part.text : '')).join(''));
}

async function send(line: string): Promise<void> {
  const answers = awaitingApproval.splice(0).map((id) => ({
    type: 'mcp_approval_response' as const,
    approval_request_id: id,
    approve: /^y(es)?$/i.test(line.trim()),
  }));
  const { output } = await conversation.prepareResponse(answers.length > 0 ? answers : line).create();
  awaitingApproval = output.flatMap((item) => (item.type === 'mcp_approval_request' ? [item.id] : []));
  output.forEach(print);
}

console.log('You sell for North. Try "List my deals", or "We won the shelving deal". Ctrl-D ends.');
process.stdout.write('> ');
for await (const line of createInterface({ input: process.stdin })) {
  if (line.trim()) await send(line).catch((error: Error) => console.log(error.message));
  process.stdout.write('> ');
}
server.close();
