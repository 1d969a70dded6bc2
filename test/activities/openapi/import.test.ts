import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stringifyJson } from '../../../sdk/contracts/json.ts';
import { startTenon, type TestTenon } from '../../support/stack.ts';
import { everyCapability } from '../../support/tools.ts';
import { startUpstream } from '../../support/upstream.ts';
import { describeApi, HOST, jsonBody } from './descriptions.ts';

const AWS_HOST = 'abc.execute-api.eu-west-1.amazonaws.com';
const tenantId = 'acme';
const text = { type: 'string' };
const list = { type: 'array', items: text };

let tenon: TestTenon;
let upstream: Awaited<ReturnType<typeof startUpstream>>;
const authoring = () => tenon.owner.use('tools').authoring;

beforeAll(async () => {
  upstream = await startUpstream([HOST, 'acme.example.test', AWS_HOST]);
  tenon = await startTenon({ TENON_TENANT_ROUTES: upstream.routes });
  await tenon.owner.define({
    key: 'tools',
    capabilities: everyCapability,
    constraints: { cpuMs: 1000, timeoutMs: 30_000 },
  });
});
afterAll(() => Promise.all([tenon.stop(), upstream.close()]));

/** Imports and sets up, with each secret's value being `<key>!`. `send` tests a tool and gives what the API received. */
async function imported(document: string, { config = {}, leaveOut = [] as string[], ...options } = {}) {
  const { draft, validation } = await authoring().import({ tenantId, document, ...options });
  expect(validation).toEqual({ valid: true });
  const target = { tenantId, implementationId: draft!.id };
  const fields = Object.keys(draft!.setup.secrets).filter((key) => !leaveOut.includes(key));
  const secrets = Object.fromEntries(fields.map((key) => [key, `${key}!`]));
  const { revision } = await authoring().setup({
    ...target,
    expectedRevision: 1,
    config,
    secrets,
    approvePermissions: true,
  });
  const at = { ...target, expectedRevision: revision };
  const run = (input: unknown = {}, resource?: string) => authoring().test({ ...at, resource, input });
  async function send(input?: unknown, resource?: string) {
    const result = await run(input, resource);
    expect(result.ok || result.error).toBe(true);
    const request = upstream.requests.at(-1)!;
    return {
      ...request,
      line: `${request.method} ${decodeURIComponent(request.url.href.slice(request.url.origin.length))}`,
    };
  }
  return { draft: draft!, at, run, send };
}

describe('requests', () => {
  test('each parameter goes to its place, in its style', async () => {
    const query = (name: string, more: object) => ({ name, in: 'query', schema: list, ...more });
    const parameters = [
      { name: 'id', in: 'query', schema: text },
      { name: 'point', in: 'path', style: 'matrix', explode: true, schema: list },
      query('tag', {}),
      query('csv', { explode: false }),
      query('pipe', { style: 'pipeDelimited' }),
      query('filter', { style: 'deepObject', schema: { type: 'object' } }),
      { name: 'where', in: 'query', content: { 'application/json': { schema: { type: 'object' } } } },
      { name: 'constructor', in: 'query', schema: text },
      { name: 'X-Trace', in: 'header', schema: list },
      { name: 'theme', in: 'cookie', schema: text },
    ];
    const shared = [{ name: 'id', in: 'path', schema: { type: 'integer' } }];
    const { send } = await imported(
      describeApi({ '/maps/{id}/at{point}': { parameters: shared, get: { parameters } } }),
    );
    const two = ['a', 'b'];
    const lists = { point: two, tag: two, csv: two, pipe: two, 'X-Trace': two };
    const request = await send({
      ...lists,
      id: 9007199254740993n,
      id_query: 'q',
      filter: { a: { b: 1 } },
      where: { c: 2 },
      theme: 'dark',
    });
    expect(request.line).toBe(
      'GET /v1/maps/9007199254740993/at;point=a;point=b?id=q&tag=a&tag=b&csv=a,b&pipe=a|b&filter[a][b]=1&where={"c":2}',
    );
    expect(request.headers).toMatchObject({ 'x-trace': 'a,b', cookie: 'theme=dark' });
  });

  test('a path value stays inside its segment', async () => {
    const { send, run } = await imported(
      describeApi({
        '/files/{name}?view=full&as={format}': { get: { parameters: [{ name: 'format', in: 'path' }] } },
      }),
    );
    expect((await send({ name: 'a/b?c#d', as: 'x' })).url.href).toBe(
      `https://${HOST}/v1/files/a%2Fb%3Fc%23d?view=full&as=x`,
    );
    expect(await run({ name: '..', as: 'x' })).toMatchObject({
      ok: false,
      error: { code: 'HTTP_REQUEST_INVALID' },
    });
  });

  test('each kind of body is sent as its media type says', async () => {
    const post = (type: string, media: object) => ({
      post: { requestBody: { content: { 'application/xml': {}, [type]: media } } },
    });
    const object = (properties: object) => ({ schema: { type: 'object', properties } });
    const paths = {
      '/array': post('application/json', { schema: list }),
      '/vendor': post('application/vnd.api+json', object({})),
      '/form': post('application/x-www-form-urlencoded', {
        ...object({}),
        encoding: { meta: { style: 'deepObject' } },
      }),
      '/upload': post('multipart/form-data', object({ file: { ...text, format: 'binary' }, note: text })),
      '/xml': post('application/xml', object({})),
      '/image': { put: { requestBody: { content: { 'image/png': {} } } } },
    };
    const { send } = await imported(describeApi(paths));
    const sent = async (resource: string, body: unknown) => {
      const request = await send({ body }, resource);
      return [request.headers['content-type'], request.bytes.toString('latin1')];
    };
    expect(await sent('post_array', ['a'])).toEqual(['application/json', '["a"]']);
    expect(await sent('post_vendor', { a: null })).toEqual(['application/vnd.api+json', '{"a":null}']);
    expect(await sent('post_form', { meta: { a: '&' }, n: 1 })).toEqual([
      'application/x-www-form-urlencoded',
      'meta%5Ba%5D=%26&n=1',
    ]);
    expect(await sent('post_xml', '<a/>')).toEqual(['application/xml', '<a/>']);
    expect(await sent('put_image', '/wA=')).toEqual(['image/png', '\xff\0']);
    const [type, parts] = await sent('post_upload', {
      file: { filename: 'a.txt', text: 'hello' },
      note: 'n',
    });
    const form = await new Response(parts, { headers: { 'content-type': type! } }).formData();
    expect([await (form.get('file') as File).text(), form.get('note')]).toEqual(['hello', 'n']);
  });

  test('headers that Tenon sets take the values that the file lists for them', async () => {
    const header = (name: string, schema: object) => ({ name, in: 'header', schema });
    const parameters = [
      header('Content-Type', { enum: ['application/octet-stream'] }),
      header('Accept', { default: 'text/csv' }),
      header('Accept-Encoding', { enum: ['zip', 'identity'] }),
    ];
    const { send } = await imported(
      describeApi({ '/a': { post: { parameters, requestBody: { content: { 'text/plain': {} } } } } }),
    );
    expect(await send({ body: btoa('raw') })).toMatchObject({
      body: 'raw',
      headers: {
        'content-type': 'application/octet-stream',
        accept: 'text/csv',
        'accept-encoding': 'identity',
      },
    });
  });

  test('Swagger 2.0 keeps its list formats, forms and base path', async () => {
    const array = (name: string, place: string, collectionFormat?: string) => ({
      name,
      in: place,
      ...list,
      collectionFormat,
    });
    const parameters = [
      array('csv', 'query'),
      array('tsv', 'query', 'tsv'),
      array('multi', 'query', 'multi'),
      array('field', 'formData'),
    ];
    const paths = {
      '/a': { post: { consumes: ['application/x-www-form-urlencoded'], parameters } },
      '/b': { get: { parameters: [{ name: 'lost' }] } },
    };
    const { send } = await imported(stringifyJson({ swagger: 2, host: HOST, basePath: '/v2/', paths }));
    const two = ['a', 'b'];
    const request = await send({ csv: two, tsv: two, multi: two, body: { field: two } });
    expect([request.line, request.body]).toEqual([
      'POST /v2/a?csv=a,b&tsv=a\tb&multi=a&multi=b',
      'field=a,b',
    ]);
  });

  test("a file's text stays text in the code", async () => {
    const name = "a'\\\u2028`${1}*/";
    const operation = {
      operationId: `x${name}`,
      parameters: [
        { name, in: 'query' },
        { name: 'toString', in: 'query' },
      ],
    };
    const { send } = await imported(describeApi({ "/it's": { get: operation } }));
    expect([...(await send({ [name]: 1, toString_query: 2 })).url.searchParams]).toEqual([
      [name, '1'],
      ['toString', '2'],
    ]);
  });

  test('a reply that strays from its description is not a failure', async () => {
    const schema = {
      type: 'object',
      required: ['id'],
      properties: { id: text, name: text },
      additionalProperties: false,
    };
    const responses = { 200: { content: { 'application/xml': { schema }, 'application/json': { schema } } } };
    const { run } = await imported(describeApi({ '/a': { get: { responses } } }));
    upstream.answer = ({ headers }) => ({ name: null, extra: headers.accept });
    expect(await run()).toMatchObject({ ok: true, output: { name: null, extra: 'application/json' } });
    upstream.answer = (_request, response) => response.setHeader('content-type', 'text/csv').end('a,b');
    expect(await run()).toMatchObject({ ok: true, output: 'a,b' });
    upstream.answer = () => ({});
  });
});

describe('signing in', () => {
  const securedBy = (scheme: object, more: object = {}) =>
    describeApi(
      { '/me': { get: {} } },
      { security: [{ s: ['read'] }], components: { securitySchemes: { s: scheme } }, ...more },
    );
  const basic = (pair: string) => `Basic ${btoa(pair)}`;

  test.each([
    ['a header', { type: 'apiKey', in: 'header', name: 'X-Key' }, [], { headers: { 'x-key': 's!' } }],
    ['a query', { type: 'apiKey', in: 'query', name: 'key' }, [], { line: 'GET /v1/me?key=s!' }],
    ['a cookie', { type: 'apiKey', in: 'cookie', name: 'key' }, [], { headers: { cookie: 'key=s!' } }],
    ['a bearer token', { type: 'http', scheme: 'bearer' }, [], { headers: { authorization: 'Bearer s!' } }],
    [
      'Basic',
      { type: 'http', scheme: 'basic' },
      [],
      { headers: { authorization: basic('s_username!:s_password!') } },
    ],
    [
      'Basic with no password',
      { type: 'http', scheme: 'basic' },
      ['s_password'],
      { headers: { authorization: basic('s_username!:') } },
    ],
  ])('%s signs the tool and the connection test', async (_name, scheme, leaveOut, expected) => {
    const { send, at } = await imported(securedBy(scheme), { leaveOut });
    const request = await send();
    expect(request).toMatchObject(expected);
    expect(await authoring().testConnection(at)).toMatchObject({ ok: true });
    const { accept: _accept, ...headers } = request.headers;
    expect(upstream.requests.at(-1)).toMatchObject({ url: request.url, headers });
  });

  test('an optional key that is not set is not sent', async () => {
    const { send } = await imported(
      securedBy({ type: 'http', scheme: 'bearer' }, { security: [{}, { s: [] }] }),
      { leaveOut: ['s'] },
    );
    expect((await send()).headers.authorization).toBeUndefined();
  });

  test("client credentials are exchanged at the customer's own subdomain", async () => {
    upstream.answer = ({ url }) => (url.pathname === '/token' ? { access_token: 'issued-token' } : {});
    const scheme = { type: 'oauth2', flows: { clientCredentials: { tokenUrl: '/token' } } };
    const document = securedBy(scheme, { servers: [{ url: 'https://{site}.example.test/v1' }] });
    const { send } = await imported(document, {
      config: { site: 'acme' },
      auth: { clientAuthentication: 'body' },
    });
    const request = await send();
    expect([request.url.href, request.headers.authorization]).toEqual([
      'https://acme.example.test/v1/me',
      'Bearer issued-token',
    ]);
    expect(Object.fromEntries(new URLSearchParams(upstream.requests.at(-2)!.body))).toEqual({
      grant_type: 'client_credentials',
      scope: 'read',
      client_id: 's_clientId!',
      client_secret: 's_clientSecret!',
    });
  });

  test('an API Gateway export is signed for the region in its host', async () => {
    const scheme = {
      type: 'apiKey',
      in: 'header',
      name: 'Authorization',
      'x-amazon-apigateway-authtype': 'awsSigv4',
    };
    const { send } = await imported(securedBy(scheme, { servers: [{ url: `https://${AWS_HOST}` }] }), {
      leaveOut: ['s_sessionToken'],
    });
    expect((await send()).headers.authorization).toMatch(
      /^AWS4-HMAC-SHA256 Credential=s_accessKeyId!\/\d{8}\/eu-west-1\/execute-api\//,
    );
  });
});

describe('the operations', () => {
  test('a description is fetched through redirects, and its relative server follows it', async () => {
    upstream.answer = ({ url }, response) => {
      if (url.pathname === '/moved')
        return response.writeHead(302, { location: 'https://acme.example.test/spec' }).end();
      if (url.pathname === '/inward')
        return response.writeHead(302, { location: `https://127.0.0.1:${upstream.port}/spec` }).end();
      if (url.pathname !== '/spec') return response.writeHead(404).end();
      return response.end(`\uFEFF${describeApi({ '/a': { get: {} } }, { servers: [{ url: '/api' }] })}`);
    };
    expect(await authoring().inspect({ url: `https://${HOST}/moved` })).toMatchObject({
      operations: [{ id: 'get_a' }],
    });
    const { draft } = await authoring().import({ tenantId, url: `https://${HOST}/moved` });
    expect(draft!.artifact.code).toContain('https://acme.example.test/api/a');

    await expect(authoring().inspect({ url: `https://${HOST}/gone` })).rejects.toThrow('answered 404');
    const before = upstream.requests.length;
    await expect(authoring().inspect({ url: `https://${HOST}/inward` })).rejects.toMatchObject({
      code: 'INVALID_DESCRIPTION',
    });
    expect(upstream.requests).toHaveLength(before + 1);
    upstream.answer = () => ({});
  });

  test('more operations than maxResources are refused, and nothing is saved', async () => {
    const document = describeApi(
      Object.fromEntries(Array.from({ length: 11 }, (_, index) => [`/p${index}`, { get: {} }])),
    );
    const refusal = { code: 'LIMIT_EXCEEDED', message: expect.stringContaining('maxResources, 10') };
    await expect(authoring().import({ tenantId: 'greedy', document })).rejects.toMatchObject(refusal);
    expect(await tenon.owner.use('tools').list({ tenantId: 'greedy', drafts: true })).toEqual([]);
  });

  test.each([{}, { document: 'a', url: 'https://b.test' }])('%j is refused', async (source) => {
    await expect(authoring().inspect(source)).rejects.toThrow('either "document" or "url"');
  });

  test('importing again keeps the secrets, and shows what changed', async () => {
    const secured = {
      security: [{ s: [] }],
      components: { securitySchemes: { s: { type: 'http', scheme: 'bearer' } } },
    };
    const { at } = await imported(describeApi({ '/a': { get: {} } }, secured));
    const document = describeApi(
      { '/a': { get: {} }, '/b': { post: { requestBody: jsonBody(text) } } },
      secured,
    );
    expect(await authoring().import({ ...at, document })).toMatchObject({
      implementationId: at.implementationId,
      changes: { added: ['post_b'], removed: [], changed: [] },
      draft: { setup: { secrets: { s: true } } },
    });
    await expect(authoring().import({ ...at, document })).rejects.toMatchObject({
      code: 'REVISION_CONFLICT',
    });
  });
});
