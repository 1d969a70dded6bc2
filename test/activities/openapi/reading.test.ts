import { describe, expect, test } from 'vitest';
import { compareImports } from '../../../activities/openapi/changes.ts';
import { readDescription } from '../../../activities/openapi/description.ts';
import { inspectDescription } from '../../../activities/openapi/inspect.ts';
import { parseDocument } from '../../../activities/openapi/parse.ts';
import { convert, describeApi, HOST, jsonBody, ref } from './descriptions.ts';

const clean = `openapi: '3.0.3'
info: { title: Example, version: '1.10' }
servers: [{ url: 'https://${HOST}/v1' }]
paths:
  /things:
    get:
      operationId: list
      parameters:
        - { name: version, in: query, schema: { type: string, enum: ['1.10', '2.0', '007', '2024-01-01', 'no'] } }
        - { name: size, in: query, required: true, schema: { type: number, minimum: 1.5 } }
        - { name: least, in: query, required: true, schema: { type: number, minimum: 1.5 } }
      responses:
        '200': { content: { application/json: { schema: { type: string } } } }
`;

describe('a file as people save it gives the same tools', () => {
  test.each([
    ['a byte-order mark', `\uFEFF${clean}`],
    ['a code fence', `\`\`\`yaml\n${clean}\`\`\`\n`],
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['nothing quoted', clean.replace(/'([\w.-]+)'/g, '$1')],
    ['a short version', clean.replace("'3.0.3'", '3.0')],
    ['numbers with more zeros', clean.replaceAll('1.5', '1.50')],
    [
      'anchors',
      clean
        .replace('schema: { type: number', 'schema: &n { type: number')
        .replace('schema: { type: number, minimum: 1.5 }', 'schema: *n'),
    ],
    [
      'merge keys',
      clean
        .replace('{ name: size', '&size { name: size')
        .replace(/\{ name: least.*/, '{ <<: *size, name: least }'),
    ],
    ['a server with no scheme', clean.replace('https://', '')],
    ['a trailing slash', clean.replace('/v1', '/v1/')],
    [
      'an upper-case host with its port',
      clean.replace(`https://${HOST}`, `HTTPS://${HOST.toUpperCase()}:443`),
    ],
    ['a document marker and a comment', `---\n# Ours\n${clean}`],
  ])('%s', (_name, text) => {
    expect(text).not.toBe(clean);
    expect(convert(text).artifact).toEqual(convert(clean).artifact);
  });

  test('JSON with a byte-order mark', () => {
    const json = describeApi({ '/a': { get: {} } });
    expect(convert(`\uFEFF\r\n${json}`).artifact).toEqual(convert(json).artifact);
  });
});

describe('JSON that was edited by hand', () => {
  const json = JSON.stringify(parseDocument(clean), null, 2);
  const lineOf = (text: string) => json.split('\n').findIndex((line) => line.includes(text)) + 1;

  test('may have trailing commas', () => {
    const text = `\uFEFF${json.replaceAll('1.5', '1.5,')}`;
    expect(convert(text).artifact).toEqual(convert(clean).artifact);
  });

  test.each([
    [
      'a comment before a field',
      json.replace('"required"', '// Ours\n"required"'),
      `line ${lineOf('"required"')} `,
    ],
    ['a comment after a value', json.replace('1.5', '1.5 /* Ours */'), `line ${lineOf('1.5')} `],
    ['a missing comma', json.replace('true,', 'true'), `line ${lineOf('true,') + 1} `],
    ['a comment at the top', `// Ours\n${json}`, 'Look for a comment'],
  ])('is refused for %s, and not misread as YAML', (_name, text, cause) => {
    expect(() => convert(text)).toThrow(cause);
  });
});

describe('a refusal names its cause', () => {
  const aliases = Array.from(
    { length: 12 },
    (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level},`.repeat(9)}]`,
  );
  test.each([
    ['an empty file', '', 'INVALID_DESCRIPTION', /empty/],
    ['a web page', '<html><body>Sign in</body></html>', 'INVALID_DESCRIPTION', /web page/],
    ['other data', '{"info": {}, "item": []}', 'INVALID_DESCRIPTION', /no "openapi" or "swagger"/],
    ['another version', 'swagger: "1.2"', 'INVALID_DESCRIPTION', /version 1\.2/],
    ['broken JSON', '{"openapi": "3.0.0",\n"paths": {', 'INVALID_DESCRIPTION', /line \d/],
    [
      'a repeated path',
      'openapi: 3.0.0\npaths:\n  /a: {}\n  /a: {}',
      'INVALID_DESCRIPTION',
      /duplicate.*line 4/,
    ],
    ['no operations', describeApi({}), 'INVALID_DESCRIPTION', /no operations/],
    ['too much text', ' '.repeat(32 * 1024 * 1024 + 1), 'LIMIT_EXCEEDED', /32 MiB/],
    ['deep JSON', '{"a":'.repeat(50_000), 'LIMIT_EXCEEDED', /128 levels/],
    ['deep YAML', `a: ${'['.repeat(50_000)}`, 'LIMIT_EXCEEDED', /128 levels/],
    ['aliases that multiply', ['l0: &l0 x', ...aliases].join('\n'), 'LIMIT_EXCEEDED', /aliases.*5,000,000/],
    ['an alias of itself', 'a: &a [*a]', 'LIMIT_EXCEEDED', /128 levels/],
  ])('%s', (_name, text, code, message) => {
    expect(() => convert(text)).toThrow(
      expect.objectContaining({ code, message: expect.stringMatching(message) }),
    );
  });
});

describe('operations', () => {
  const document = describeApi({
    '/pets': {
      get: { operationId: 'pets/list all', tags: ['pets'], summary: 'List pets' },
      post: { operationId: 'save' },
    },
    '/pets/{id}': { get: {}, put: { operationId: 'save' }, options: { operationId: 'preflight' } },
    '/dangling': { post: { operationId: 'dangling', requestBody: jsonBody(ref('Missing')) } },
    '/external': { get: { operationId: 'external', parameters: [{ $ref: 'common.yaml#/limit' }] } },
    '/circle': { $ref: '#/paths/~1circle' },
    '/search': { get: { operationId: 'search', requestBody: jsonBody({ type: 'object' }) } },
    '/copy/{id}': {
      delete: {
        $comment: 'ignored',
        parameters: [{ name: 'gone', in: 'path' }],
        responses: { 200: { $ref: '#/nowhere' } },
      },
    },
  });

  test('missing, clashing and odd ids become keys that do not depend on the selection', () => {
    const keys = ['pets_list_all', 'save', 'get_pets_by_id', 'save_put_pets_by_id', 'delete_copy_by_id'];
    expect(convert(document).artifact.resources.map(({ key }) => key)).toEqual(keys);
    const picked = convert(document, {
      operations: ['save_put_pets_by_id', 'pets/list all', 'GET /pets/{id}'],
    });
    expect(picked.artifact.resources.map(({ key }) => key)).toEqual([keys[0], keys[2], keys[3]]);
    expect(() => convert(document, { operations: ['nope'] })).toThrow('no operation "nope"');
  });

  test('what is skipped or left out is named, with its reason', () => {
    const { skipped, notes } = convert(document);
    expect(Object.fromEntries(skipped.map(({ id, reason }) => [id, reason]))).toEqual({
      preflight: expect.stringContaining('OPTIONS'),
      dangling: expect.stringContaining('#/components/schemas/Missing'),
      external: expect.stringContaining('another file'),
      any_circle: expect.stringContaining('circle'),
      search: expect.stringContaining('body'),
    });
    expect(notes.map(({ message }) => message)).toEqual([
      expect.stringContaining('{gone}'),
      expect.stringContaining('#/nowhere'),
    ]);
  });

  test('inspect tells each one apart, and which would be skipped', () => {
    const { operations, needsBaseUrl } = inspectDescription(readDescription(document));
    expect(needsBaseUrl).toBe(false);
    expect(operations[0]).toMatchObject({
      id: 'pets_list_all',
      summary: 'List pets',
      tags: ['pets'],
      effect: 'read',
      auth: [[]],
    });
    expect(operations[1]).toMatchObject({ method: 'POST', effect: 'write' });
    expect(operations.filter(({ problem }) => problem).map(({ id }) => id)).toEqual(
      convert(document).skipped.map(({ id }) => id),
    );
  });

  test('importing again shows what changed', () => {
    const before = {
      '/a': { get: {} },
      '/b': { get: { operationId: 'b' } },
      '/c': { get: {} },
      '/same': { get: {} },
    };
    const { '/a': _a, '/b': b, ...kept } = before;
    const after = { ...kept, '/b2': b, '/c': { get: { summary: 'New words' } }, '/d': { get: {} } };
    expect(compareImports(convert(describeApi(before)).artifact, convert(describeApi(after)))).toEqual({
      added: ['get_d'],
      removed: ['get_a'],
      changed: [
        { key: 'get_c', parts: ['name', 'description'] },
        { key: 'b', parts: ['name', 'description', 'testing', 'request'] },
      ],
      access: [],
    });
  });
});

describe('servers', () => {
  const urlsOf = (servers: unknown, options = {}, own?: unknown) =>
    convert(
      describeApi({ '/a': { get: {} }, '/b': { servers: own, get: {} } }, { servers }),
      options,
    ).tools.map(({ server }) => server.url);
  const at = (...urls: string[]) => urls.map((url) => ({ url }));

  test.each([
    [
      'the first that can be reached',
      at('http://localhost:8080', 'http://plain.test', 'https://a.test'),
      {},
      'https://a.test',
    ],
    ['plain HTTP, as HTTPS', at('http://a.test/v1'), {}, 'https://a.test/v1'],
    ['no scheme', at('//a.test/v1'), {}, 'https://a.test/v1'],
    [
      "relative to the file's address",
      at('/api'),
      { url: 'https://a.test/docs/openapi.json' },
      'https://a.test/api',
    ],
    [
      "relative to the file's folder",
      at('./v2'),
      { url: 'https://a.test/docs/openapi.json' },
      'https://a.test/docs/v2',
    ],
    ['none, beside the file', undefined, { url: 'https://a.test/docs/openapi.json' }, 'https://a.test'],
    ['relative to a bare baseUrl', at('/api/v2'), { baseUrl: 'https://B.test/' }, 'https://b.test/api/v2'],
    [
      'relative, and a baseUrl with a path',
      at('/api/v2'),
      { baseUrl: 'https://b.test/proxy' },
      'https://b.test/proxy',
    ],
    ['replaced by baseUrl', at('https://a.test/v1'), { baseUrl: 'b.test' }, 'https://b.test'],
    [
      'variables with defaults',
      [
        {
          url: '{scheme}://{region}.a.test/{version}',
          variables: {
            scheme: { default: 'https' },
            region: { enum: ['eu', 'us'], default: 'us' },
            version: { default: 2 },
          },
        },
      ],
      {},
      'https://us.a.test/2',
    ],
  ])('%s', (_name, servers, options, expected) => {
    expect(urlsOf(servers, options)[0]).toBe(expected);
  });

  test("an operation's own server stays, unless it is on the host that baseUrl replaces", () => {
    const options = { baseUrl: 'https://b.test' };
    expect(urlsOf(at('https://a.test/'), options, at('https://files.a.test'))[1]).toBe(
      'https://files.a.test',
    );
    expect(urlsOf(at('https://a.test/'), options, at('https://a.test/beta'))[1]).toBe('https://b.test/beta');
    expect(urlsOf(at('/api'), options, at(''))).toEqual(['https://b.test/api', 'https://b.test']);
    expect(urlsOf(at('https://a.test/v1'), {}, at('/beta'))[1]).toBe('https://a.test/beta');
  });

  test("a customer's subdomain becomes a setup field", () => {
    const servers = [{ url: 'https://{Sub_Domain}.a.test', variables: { Sub_Domain: { default: 'demo' } } }];
    expect(convert(describeApi({ '/a': { get: {} } }, { servers })).artifact).toMatchObject({
      capabilities: { dynamicConfig: true },
      network: { allowedHosts: ['{Sub_Domain}.a.test'] },
      setupSchema: [{ key: 'Sub_Domain', type: 'string', required: true }],
    });
  });

  test.each([
    [undefined],
    [at('/api')],
    [at('https://a.test:8443')],
    [at('https://192.0.2.1')],
    [at('https://{host}/v1')],
  ])('%j asks for baseUrl', (servers) => {
    expect(() => urlsOf(servers)).toThrow('Pass baseUrl');
  });
});

test.each([
  ['/a/:id/b', '/a/{id}/b', undefined],
  ['/a/{id:[0-9]{2}?}', '/a/{id}', undefined],
  ['/a/{id}/:cancel', '/a/{id}/:cancel', undefined],
  ['/a/{id=*}', '/a/{id}', undefined],
  ['/a/{+id}:cancel', '/a/{id}:cancel', 'segments'],
  ['/a/{id+}', '/a/{id}', 'segments'],
  ['/a/{id=shelves/*}', '/a/{id}', 'segments'],
  ['/a/{id:.+}', '/a/{id}', 'segments'],
])('the route %s is %s, in the style %s', (route, path, style) => {
  const parameters = [{ name: 'id', in: 'path', schema: { type: 'string', maxLength: 9 } }];
  const { artifact, tools, notes } = convert(describeApi({ [route]: { delete: { parameters } } }));
  expect(artifact.code).toContain(`url: 'https://${HOST}/v1${path}'`);
  expect(artifact.resources[0].inputSchema.properties).toEqual({ id: { type: 'string', maxLength: 9 } });
  expect([tools[0].inputs[0].style?.style, notes]).toEqual([style, []]);
});

test.each([
  [undefined, 'string', 'form'],
  [['application/json'], 'string', 'form'],
  [undefined, 'file', 'multipart'],
  [['multipart/form-data'], 'string', 'multipart'],
])('in Swagger that consumes %j, a form with a %s is sent as %s', (consumes, type, encoding) => {
  const parameters = { field: { name: 'a', in: 'formData', type } };
  const paths = { '/a': { post: { parameters: [{ $ref: '#/parameters/field' }] } } };
  const { tools } = convert(JSON.stringify({ swagger: '2.0', host: HOST, consumes, parameters, paths }));
  expect(tools[0].body.encoding).toBe(encoding);
});
