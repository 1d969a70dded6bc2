import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { ownerLink } from '../../activities/members/invitations.ts';
import { startHelpdesk } from '../../examples/helpdesk/api.ts';
import { walkThrough } from '../../examples/helpdesk/walkthrough.ts';
import { Tenon } from '../../sdk/index.ts';
import { newToken } from '../ids.ts';
import { startLocalServices } from '../local/stack.ts';
import { startProcess } from './process.ts';
import { stopRequested } from './serve.ts';

/** Runs the example on a stack of its own, which is gone afterwards. It touches no existing database or data folder. */
export async function demo(): Promise<void> {
  const stop = stopRequested();
  await using resources = new AsyncDisposableStack();
  const folder = await mkdtemp(join(tmpdir(), 'tenon-demo-'));
  resources.defer(() => rm(folder, { recursive: true, force: true }));

  console.log('Starting Postgres, Temporal, Tenon and an example API…');
  const [apiKey, ownerKey] = [newToken('helpdesk'), newToken('owner')];
  const helpdesk = resources.use(await startHelpdesk(apiKey));
  const local = resources.use(
    await startLocalServices({
      TENON_DATA_DIR: folder,
      TENON_PORT: String(await getPort({ host: '127.0.0.1' })),
      TENON_OWNER_KEY: ownerKey,
      TENON_TENANT_ROUTES: `helpdesk.example.test=${helpdesk.url}`,
      TENON_LOG_LEVEL: 'error',
    }),
  );
  const { services, accountId } = resources.use(await startProcess(local.environment, ['api', 'worker']));
  const { settings } = services;

  const url = settings.TENON_PUBLIC_URL;
  const document = await readFile(new URL('../../examples/helpdesk/openapi.yaml', import.meta.url), 'utf8');
  const executionKey = await Promise.race([
    walkThrough(new Tenon({ url, token: ownerKey }), document, apiKey),
    stop,
  ]);
  if (!executionKey) return;
  if (!process.argv.includes('--keep')) {
    return console.log(
      '\nDone. To look around afterwards, run the demo with --keep (npm run demo -- --keep).',
    );
  }
  console.log(`
Still running. Ctrl-C stops it and deletes its data.
   API            ${url}
   Dashboard      ${await ownerLink(services, accountId)}
   Temporal UI    ${settings.TENON_TEMPORAL_UI_URL}
   Owner key      ${ownerKey}
   MCP            ${url}/mcp
   Execution key  ${executionKey}`);
  await stop;
}
