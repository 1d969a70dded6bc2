import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent } from 'undici';
import type { Environment } from '../../infra/config.ts';
import { newToken } from '../../infra/ids.ts';
import { createAuthority } from '../support/certificates.ts';
import { startModelServer } from '../support/model-server.ts';
import { spawnTenon } from '../support/stack.ts';
import { startApi } from './api.ts';

type Factory<Value> = (bench: Bench) => Promise<Value>;

export type Call = Parameters<Bench['call']>;

/** What rows share. Each part is made when a row first needs it, so that one row can run alone. */
export class Bench implements AsyncDisposable {
  readonly resources = new AsyncDisposableStack();
  readonly folder: string;
  readonly authority: { key: string; cert: string };
  readonly #made = new Map<Factory<unknown>, Promise<unknown>>();
  readonly #client: Agent;

  private constructor(folder: string, authority: Bench['authority']) {
    this.folder = folder;
    this.authority = authority;
    this.#client = new Agent({ connect: { ca: authority.cert } });
    this.resources.defer(() => rm(folder, { recursive: true, force: true }));
    this.resources.defer(() => this.#client.destroy());
  }

  static async create() {
    const bench = new Bench(await mkdtemp(join(tmpdir(), 'tenon-bench-')), await createAuthority());
    // For the processes that this one starts.
    process.env.NODE_EXTRA_CA_CERTS = join(bench.folder, 'authority.pem');
    await writeFile(process.env.NODE_EXTRA_CA_CERTS, bench.authority.cert);
    return bench;
  }

  /** The one result of this factory. */
  get<Value>(factory: Factory<Value>) {
    if (!this.#made.has(factory)) this.#made.set(factory, factory(this));
    return this.#made.get(factory) as Promise<Value>;
  }

  /** The one HTTP client of every side. It posts JSON if given a body, and answers with all the bytes of a 2xx. */
  async call(origin: string, path: string, headers: Record<string, string>, body?: string) {
    const reply = await this.#client.request({
      origin,
      path,
      body,
      method: body === undefined ? 'GET' : 'POST',
      headers: body === undefined ? headers : { 'content-type': 'application/json', ...headers },
    });
    const chunks: Buffer[] = [];
    await new Promise((resolve, reject) =>
      reply.body
        .on('data', (chunk) => chunks.push(chunk))
        .on('end', resolve)
        .on('error', reject),
    );
    const bytes = Buffer.concat(chunks);
    if (reply.statusCode >= 300) throw new Error(`${path} answered ${reply.statusCode}: ${bytes}`);
    return bytes;
  }

  [Symbol.asyncDispose]() {
    return this.resources.disposeAsync();
  }
}

export const api = async (bench: Bench) => bench.resources.use(await startApi(bench.authority));

export const model = async (bench: Bench) =>
  bench.resources.adopt(await startModelServer(), (server) => server.close());

/** `tenon start` on a data folder of this name, with its own Postgres and Temporal. */
export async function startStack(bench: Bench, name: string, settings: Environment = {}) {
  const { routes } = await bench.get(api);
  const stack = await spawnTenon('start', {
    TENON_DATA_DIR: join(bench.folder, name),
    TENON_OWNER_KEY: newToken('owner'),
    TENON_TENANT_ROUTES: routes,
    TENON_ACCOUNT_ROUTES: routes,
    ...(await bench.get(model)).settings(),
    ...settings,
  });
  bench.resources.defer(async () => void (await stack.kill('SIGTERM')));
  return stack;
}

/** The stack that most rows use. Only its rate limit is not the default. */
export const tenon = (bench: Bench) => startStack(bench, 'tenon', { TENON_RATE_LIMIT: '1000000' });
