import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startLocalServices } from '../../infra/local/stack.ts';
import { createAuthority } from './certificates.ts';

/**
 * One Postgres and one Temporal serve the whole run; each stack gets its own database and task queue.
 * To reuse servers between runs, set TEST_DATABASE_URL and TEST_TEMPORAL_ADDRESS.
 */
export default async function setup() {
  const folder = await mkdtemp(join(tmpdir(), 'tenon-test-'));
  const authority = await createAuthority();
  await writeFile(join(folder, 'authority.pem'), authority.cert);
  const local = await startLocalServices({
    TENON_DATA_DIR: folder,
    TENON_PORT: '1',
    DATABASE_URL: process.env.TEST_DATABASE_URL,
    TEMPORAL_ADDRESS: process.env.TEST_TEMPORAL_ADDRESS,
  });
  Object.assign(process.env, {
    TEST_DATABASE_URL: local.environment.DATABASE_URL,
    TEST_TEMPORAL_ADDRESS: local.environment.TEMPORAL_ADDRESS,
    TEST_AUTHORITY: JSON.stringify(authority),
    NODE_EXTRA_CA_CERTS: join(folder, 'authority.pem'),
    NODE_COMPILE_CACHE: join(tmpdir(), 'node-compile-cache'),
  });
  return async () => {
    await local[Symbol.asyncDispose]();
    await rm(folder, { recursive: true, force: true });
  };
}
