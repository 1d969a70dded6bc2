import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, request as send, type IncomingHttpHeaders, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import getPort from 'get-port';

/** A request as it left the gateway, without its server's prefix, as Prism serves paths. */
export interface Sent {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export async function listen(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}

function explain(status: number | undefined, body: string) {
  try {
    const { title, validation = [] } = JSON.parse(body);
    const faults = validation.map(({ location = [], message }) => `${location.join('.')}: ${message}`);
    return [...new Set(faults)].slice(0, 3).join('; ') || title;
  } catch {
    return `Prism answered ${status}`;
  }
}

/**
 * The file without its replies, and without the schemas that only they use. Prism expands those too, and does not
 * finish where hundreds of them refer to each other.
 */
function requestsOnly(original) {
  const { webhooks: _sentByTheApi, ...root } = structuredClone(original);
  for (const operation of Object.values(root.paths).flatMap(Object.values)) {
    if (operation?.responses) operation.responses = { 204: { description: 'Accepted' } };
  }
  const { schemas = {}, responses: _replies, ...components } = root.components ?? {};
  const used = {};
  const texts = [JSON.stringify([root.paths, components])];
  for (const json of texts) {
    for (const [, name] of json.matchAll(/"#\/components\/schemas\/([^"/]+)/g)) {
      if (!(name in used)) texts.push(JSON.stringify((used[name] = schemas[name] ?? {})));
    }
  }
  return JSON.stringify(root.components ? { ...root, components: { ...components, schemas: used } } : root);
}

async function spawnProxy(program: string, file: string, upstream: string) {
  const port = await getPort({ host: '127.0.0.1' });
  const options = ['--errors', '--host', '127.0.0.1', '--port', String(port), '--multiprocess=false'];
  const child = spawn(program, ['proxy', file, upstream, ...options]);
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(child, 'close').finally(() => process.off('exit', kill));
  await new Promise<void>((resolve, reject) => {
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output = (output + chunk).slice(-2000);
        if (String(chunk).includes('Prism is listening')) resolve();
      });
    }
    exited.then(() => reject(new Error(`Prism did not start: ${output}`)), reject);
  });
  return { port, stop: async () => void (kill(), await exited) };
}

/** Prism as a validating proxy for one file. It passes a request on only if the file allows it. */
export async function startPrism(program: string, root: object) {
  await using resources = new AsyncDisposableStack();
  const folder = await mkdtemp(join(tmpdir(), 'tenon-prism-'));
  resources.defer(() => rm(folder, { recursive: true }));
  const copy = join(folder, 'requests.json');
  await writeFile(copy, requestsOnly(root));
  let wasPassedOn = false;
  const behind = resources.use(
    await listen((request, response) => {
      wasPassedOn = true;
      request.resume().on('end', () => response.writeHead(204).end());
    }),
  );
  let proxy = await spawnProxy(program, copy, behind.url);
  resources.defer(() => proxy.stop());

  const running = resources.move();
  return {
    /** Why Prism refuses the request, or undefined if it accepts it. One at a time. */
    async judge({ method, path, headers, body }: Sent): Promise<string | undefined> {
      wasPassedOn = false;
      const host = `127.0.0.1:${proxy.port}`;
      try {
        const [reply] = await once(
          send(`http://${host}`, { method, path, headers: { ...headers, host } }).end(body),
          'response',
        );
        const explanation = explain(reply.statusCode, await text(reply));
        return wasPassedOn ? undefined : explanation;
      } catch {
        await proxy.stop();
        proxy = await spawnProxy(program, copy, behind.url);
        return 'Prism crashed';
      }
    },
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
