import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request as send, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import getPort from 'get-port';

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

/** Prism as a validating proxy for one file. It passes a request on only if the file allows it. */
export async function startPrism(program: string, file: string) {
  await using resources = new AsyncDisposableStack();
  let wasPassedOn = false;
  const behind = resources.use(
    await listen((request, response) => {
      wasPassedOn = true;
      request.resume().on('end', () => response.writeHead(204).end());
    }),
  );
  const port = await getPort({ host: '127.0.0.1' });
  const options = ['--errors', '--host', '127.0.0.1', '--port', String(port), '--multiprocess=false'];
  const child = spawn(program, ['proxy', file, behind.url, ...options]);
  const exited = once(child, 'close');
  resources.defer(async () => void (child.kill('SIGKILL'), await exited));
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

  const running = resources.move();
  return {
    /** Why Prism refuses the request, or undefined if it accepts it. One at a time. */
    async judge(request: IncomingMessage, path: string): Promise<string | undefined> {
      wasPassedOn = false;
      const { method, headers } = request;
      const forwarded = send({ host: '127.0.0.1', port, method, path, headers: { ...headers, host: `127.0.0.1:${port}` } });
      const [reply] = await once(request.pipe(forwarded), 'response');
      const body = await text(reply);
      return wasPassedOn ? undefined : explain(reply.statusCode, body);
    },
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
