import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { issueCertificate } from '../support/certificates.ts';

export const API_HOST = 'quotes.example.test';
export const API_KEY = 'qk_7Hq2LmX9vTz4Rb8NcW3yFd6J';
export const ACCESS_TOKEN = 'at_Zp5Kw8Ys2Vn6Qe9Ux4Tm7Gh3';

function tradesOf(bytes: number, extra: object = {}) {
  const trade = (id: number) => ({
    id,
    at: new Date(1_700_000_000_000 + id * 61_000).toISOString(),
    price: 100 + (id % 997) / 100,
    note: `Filled in part by desk ${id % 31}`,
    venue: { code: 'XLON', open: id % 2 === 0 },
    tags: ['equity', 'settled'],
    ...extra,
  });
  return Array.from({ length: Math.ceil(bytes / JSON.stringify(trade(1000)).length) }, (_, id) => trade(id));
}

/** What `GET /trades?set=` answers. The last has a field that Tenon redacts. */
export const trades = {
  '100kB': tradesOf(100_000),
  '1MB': tradesOf(1_000_000),
  '5MB': tradesOf(5_000_000),
  sensitive: tradesOf(1_000_000, { password: 'hunter2' }),
};

export const quoteOf = (symbol: string) => ({ symbol, price: 101.25, currency: 'GBP' });

const objectOf = (types: Record<string, string | object>) => ({
  type: 'object',
  required: Object.keys(types),
  properties: Object.fromEntries(
    Object.entries(types).map(([name, type]) => [name, typeof type === 'string' ? { type } : type]),
  ),
});

/** The OpenAPI file that Tenon and the peer both import. */
export function describeApi(
  url: string,
  scheme: object = { type: 'apiKey', in: 'header', name: 'X-Api-Key' },
) {
  const json = (schema: object) => ({ description: 'JSON', content: { 'application/json': { schema } } });
  const operation = (operationId: string, reply: object, fields: object) => ({
    operationId,
    responses: { 200: json(reply) },
    ...fields,
  });
  const query = (name: string, example: string) => ({
    parameters: [{ name, in: 'query', required: true, schema: { type: 'string' }, example }],
  });
  const quote = objectOf({ symbol: 'string', price: 'number', currency: 'string' });
  const order = objectOf({ symbol: 'string' });
  const trade = objectOf({ id: 'integer', at: 'string', price: 'number', note: 'string' });
  return JSON.stringify({
    openapi: '3.0.3',
    info: { title: 'Quotes', version: '1' },
    servers: [{ url }],
    security: [{ key: [] }],
    components: { securitySchemes: { key: scheme } },
    paths: {
      '/quote': { get: operation('getQuote', quote, query('symbol', 'ACME')) },
      '/trades': { get: operation('listTrades', { type: 'array', items: trade }, query('set', '100kB')) },
      '/orders': {
        post: operation('createOrder', order, { requestBody: { required: true, ...json(order) } }),
      },
    },
  });
}

/** An API that answers at once, over HTTPS, to callers that have its key. Rows may add `pages`, which need none. */
export async function startApi(authority: object) {
  const bodies = new Map(
    Object.entries(trades).map(([set, list]) => [set, Buffer.from(JSON.stringify(list))]),
  );
  const pages = new Map<string, RequestListener>();
  const server = createServer(
    await issueCertificate([API_HOST, 'localhost'], authority),
    (request, response) => {
      const [path, search] = request.url!.split('?');
      if (pages.has(path)) return pages.get(path)!(request, response);
      const { 'x-api-key': key, authorization } = request.headers;
      if (key !== API_KEY && authorization !== `Bearer ${ACCESS_TOKEN}`) return response.writeHead(401).end();
      const query = new URLSearchParams(search);
      response.setHeader('content-type', 'application/json');
      if (path === '/quote') return response.end(JSON.stringify(quoteOf(query.get('symbol')!)));
      if (path === '/trades') return response.end(bodies.get(query.get('set')!));
      if (path === '/orders') return text(request).then((order) => response.end(order));
      return response.writeHead(404).end();
    },
  );
  server.keepAliveTimeout = 600_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    pages,
    /** For the floor and the peers. Tenon reaches it as API_HOST, through `routes`. */
    url: `https://localhost:${port}`,
    routes: `${API_HOST}=127.0.0.1:${port}`,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
