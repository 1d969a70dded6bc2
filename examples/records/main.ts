import { randomBytes } from 'node:crypto';
import { createInterface } from 'node:readline/promises';
import { serve } from '@hono/node-server';
import { createAgentClient, Tenon } from '@tenon/sdk';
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
type Input = Parameters<typeof conversation.prepareResponse>[0];

let awaitingApproval: string[] = [];
const terminal = createInterface({ input: process.stdin, output: process.stdout, prompt: '> ' });
terminal.prompt();
for await (const line of terminal) {
  const answers = awaitingApproval.map((id) => ({
    type: 'mcp_approval_response' as const,
    approval_request_id: id,
    approve: line.trim() === 'yes',
  }));
  const input: Input = answers.length > 0 ? answers : line;
  const { output } = await conversation.prepareResponse(input).create();
  awaitingApproval = output.flatMap((item) => (item.type === 'mcp_approval_request' ? [item.id] : []));
  for (const item of output) {
    if (item.type === 'mcp_call') console.log(`  ${item.name}: ${item.status}`);
    if (item.type === 'mcp_approval_request') console.log(`Run ${item.name} ${item.arguments}? (yes/no)`);
    if (item.type === 'message')
      console.log(item.content.map((part) => ('text' in part ? part.text : '')).join(''));
  }
  process.stdout.write('> ');
}
server.close();
