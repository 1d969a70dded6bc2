import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { containsJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { Call, Received, Task } from './task.ts';

const urlOf = (call: Call) => new URL(call.request.split(' ')[1]);
export const hostsOf = (task: Task) => task.calls.map((call) => urlOf(call).host);

function parsed(body: string) {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

export function matches(call: Call, received: Received) {
  const { method, url, headers, body } = received;
  const wanted = urlOf(call);
  const type = String(headers['content-type']);
  return (
    call.request.startsWith(`${method} `) &&
    url.host + url.pathname === wanted.host + wanted.pathname &&
    wanted.searchParams.entries().every(([name, value]) => url.searchParams.has(name, value)) &&
    !call.without?.some((name) => url.searchParams.has(name)) &&
    containsJson(headers, call.headers ?? {}) &&
    (!call.json || (type.includes('json') && containsJson(parsed(body), call.json))) &&
    (!call.form ||
      (type.includes('urlencoded') &&
        containsJson(Object.fromEntries(new URLSearchParams(body)), call.form))) &&
    (call.accepts?.(received) ?? true)
  );
}

/** Every task's API and documentation site, on one loopback server. Anything undocumented is answered with 400. */
export async function startApis(tasks: Task[]) {
  const pages = new Map(tasks.flatMap((task) => Object.entries(task.pages ?? {})));
  const calls = tasks.flatMap((task) => task.calls);
  const received: Received[] = [];
  const server = createServer(async (request, response) => {
    const url = new URL(`https://${request.headers.host}${request.url}`);
    const one = { method: request.method!, url, headers: request.headers, body: await text(request) };
    received.push(one);
    if (pages.has(url.href)) {
      const type =
        { js: 'text/javascript', json: 'application/json' }[url.pathname.split('.')[1]] ?? 'text/html';
      return void response.setHeader('content-type', type).end(pages.get(url.href));
    }
    const {
      status = 200,
      replyHeaders,
      reply = '',
    } = calls.find((call) => matches(call, one)) ?? { status: 400 };
    response.writeHead(status, { 'content-type': 'application/json', ...replyHeaders });
    response.end(typeof reply === 'string' ? reply : stringifyJson(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const hosts = new Set([...tasks.flatMap(hostsOf), ...pages.keys().map((url) => new URL(url).host)]);
  return {
    received,
    routes: [...hosts]
      .map((host) => `${host}=http://127.0.0.1:${(server.address() as AddressInfo).port}`)
      .join(','),
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
