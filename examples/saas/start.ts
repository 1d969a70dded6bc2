// Runs Tally, a Tenon of its own, and a third-party API to import. With your own Tenon, only `deploy` and `createApp` remain.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { Tenon } from '@tenon/sdk';
import { build } from 'vite';
import { startHelpdesk } from '../helpdesk/api.ts';
import { createApp, PAGES } from './server/app.ts';
import { deploy } from './server/deploy.ts';

const { PORT = '3000', TENON_PORT = '4410', TENON_DATA_DIR = '.tenon/example' } = process.env;
const [token, credential] = [randomBytes(32).toString('hex'), randomBytes(32).toString('hex')];
const address = `http://127.0.0.1:${PORT}`;
const sample = { url: 'https://helpdesk.example.test/openapi.yaml', apiKey: 'helpdesk-sample-key' };

const tenon = new Tenon({ url: `http://127.0.0.1:${TENON_PORT}`, token });
await build({
  root: join(import.meta.dirname, 'web'),
  logLevel: 'warn',
  build: { outDir: PAGES, emptyOutDir: true },
});
const { fetch } = createApp(tenon, credential, sample);
await once(
  serve({ fetch, hostname: '127.0.0.1', port: Number(PORT), overrideGlobalObjects: false }),
  'listening',
).catch((error: Error) => {
  console.error(`Cannot listen on port ${PORT} (${error.message}). Set PORT.`);
  process.exit(1);
});
const helpdesk = await startHelpdesk(sample.apiKey);

const service = spawn(process.execPath, [join(import.meta.dirname, '../../infra/cli/main.ts'), 'start'], {
  stdio: ['ignore', 'pipe', 'inherit'],
  env: {
    ...process.env,
    TENON_PORT,
    TENON_DATA_DIR,
    TENON_OWNER_KEY: token,
    // Tenon calls only public hosts, unless its operator names private ones.
    TENON_ACCOUNT_ROUTES: `tally.example.test=${address}`,
    TENON_TENANT_ROUTES: `helpdesk.example.test=${helpdesk.url}`,
  },
});
service.on('exit', (code) => process.exit(code ?? 1));
process.on('exit', () => service.kill());
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => service.kill());
service.stdout.pipe(process.stdout);
await new Promise((resolve) =>
  service.stdout.on('data', (text) => text.includes('Tenon is ready') && resolve(text)),
);

await deploy(tenon, {
  origins: [address, `http://localhost:${PORT}`],
  endpoint: 'https://tally.example.test/agent-tools',
  credential,
});
console.log(`Tally is ready at ${address}`);
