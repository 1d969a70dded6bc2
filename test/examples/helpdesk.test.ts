import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import getPort from 'get-port';
import { afterAll, expect, test } from 'vitest';
import { packageRoot } from '../../infra/package-root.ts';
import { generationScript, json } from '../support/generation.ts';
import { startModelServer } from '../support/model-server.ts';
import { startTenon } from '../support/stack.ts';

const tool = (key: string, operation: string) => ({ key, operation, name: key, description: operation });
const plan = json({
  status: 'ready',
  reply: 'Done.',
  name: 'Tickets',
  summary: '',
  authentication: { type: 'API key' },
  openapi: { documentation: 1 },
  operations: [tool('open', 'createTicket'), tool('list', 'listTickets')],
});
const model = await startModelServer(generationScript({ plan }));
const PORT = String(await getPort({ host: '127.0.0.1' }));
const tenon = await startTenon({
  ...model.settings(),
  TENON_TENANT_ROUTES: `helpdesk.example.test=http://127.0.0.1:${PORT}`,
});
afterAll(async () => void (await Promise.all([tenon.stop(), model.close()])));

test('the example generates, tests, publishes and runs two tools', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/helpdesk/main.ts'], {
    cwd: packageRoot,
    env: { ...process.env, PORT, TENON_URL: tenon.url, TENON_TOKEN: tenon.ownerKey },
  });
  expect(stdout.match(/^.+(?= in \d+ ms$)/gm)).toEqual([
    'Generated',
    'Tested open',
    'Tested list',
    'Ran open',
    'Ran list',
  ]);
  expect(stdout).toMatch(/\{"tickets":.*\{"id":3,"subject":"A test ticket","status":"open"\}\]\}/);
});
