import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { exampleDocumentation, exampleRequest } from '../../../activities/generation/prompts/examples.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { json } from '../../support/generation.ts';
import { pdfOf } from '../../support/pdf.ts';
import { DOCS, startGeneration } from './harness.ts';

const { api, site, pages, tenon, tools, script, stages, sentTo, generate, setUp, stop } =
  await startGeneration();
afterAll(stop);
beforeEach(() => {
  pages.clear();
  site.requests.length = 0;
});

const reply = {
  200: {
    description: 'OK',
    content: { 'application/json': { schema: { $ref: '#/components/schemas/Ship' } } },
  },
};
const description = {
  openapi: '3.0.3',
  info: { title: 'Harbor', version: '1' },
  servers: [{ url: 'https://api.harbor.example' }],
  security: [{ key: [] }],
  paths: {
    '/ships/{id}': {
      get: {
        operationId: 'getShip',
        parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }],
        responses: reply,
      },
    },
    '/flagship': { get: { operationId: 'getFlagship', responses: reply } },
  },
  components: {
    securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Key' } },
    schemas: {
      Ship: { type: 'object', properties: { id: { type: 'string' }, tonnage: { type: 'integer' } } },
    },
  },
};
const asJson = (value) => ({ type: 'application/json', body: JSON.stringify(value) });
const prose = `<main><h1>Harbor</h1><p>${exampleDocumentation}</p></main>`;
const asking = { plan: json({ status: 'clarification', reply: 'Which?', questions: ['Which?'] }) };
const plain = { key: 'get_ship', name: 'Get ship', description: 'Reads a ship.', operation: 'getShip' };
const importing = (operations, changes = {}) =>
  json({
    status: 'ready',
    reply: 'Done.',
    name: 'Ships',
    summary: '',
    authentication: { type: 'API key' },
    openapi: { documentation: 1 },
    operations,
    ...changes,
  });
const read = async (link = DOCS) => (await generate(asking, [link])).state;

test('a page is read with its samples and tables, and with the nearby page on authentication', async () => {
  pages.set('/start', { status: 302, headers: { location: '/guide/invoices' } });
  pages.set('/guide/invoices', {
    body: `<nav><a href="auth">Authentication</a><a href="/blog">Blog</a><a href="https://api.harbor.example/token">Token</a></nav>
      <main><h2>Invoices</h2><table><tr><th>Name<th>Meaning<tr><td><code>due_cents</code><td>a | b</table>
      <pre><code class="language-sh"><div>one \\</div><div>  two</div></code></pre><p>Key: sk_live_${'Zq81mBv04Lkd72PwXr5t'}</main><footer>Legal</footer>`,
  });
  pages.set('/guide/auth', { body: prose });
  const { documentation, sources } = await read(`See [the guide](${DOCS}/start).`);
  expect(sources).toMatchObject([
    {
      url: `${DOCS}/start`,
      sourceUrl: `${DOCS}/guide/invoices`,
      status: 'read',
      format: 'html',
      documentationIndex: 1,
    },
    { sourceUrl: `${DOCS}/guide/auth`, documentationIndex: 2 },
  ]);
  expect(documentation[1]).toBe(
    '## Invoices\n\n| Name | Meaning |\n| --- | --- |\n| `due_cents` | a \\| b |\n\n```sh\none \\\n  two\n```\n\nKey: [credential]',
  );
  expect(sentTo('plan').prompt).toContain('grant_type=client_credentials');
  expect(site.requests.map(({ url }) => url.pathname)).not.toContain('/blog');
  expect(api.requests).toEqual([]);
});

test.each([
  ['Redoc', '<redoc spec-url="/files/a"></redoc>'],
  ['Swagger UI', '<script src="/swagger-initializer.js"></script>'],
  ['Scalar', "<script>Scalar.createApiReference('#app', { url: '/files/a' })</script>"],
  [
    'Scalar, embedded',
    `<script id="api-reference" type="application/json">${JSON.stringify(description)}</script>`,
  ],
])('the OpenAPI file of a %s page is found', async (_viewer, body) => {
  pages.set('/', { body }).set('/files/a', asJson(description));
  pages.set('/swagger-initializer.js', {
    type: 'text/javascript',
    body: 'SwaggerUIBundle({ configUrl: "/config" })',
  });
  pages.set('/config', asJson({ urls: [{ name: 'Harbor', url: '/files/a' }] }));
  const { sources, documentation } = await read();
  expect(sources).toMatchObject([{ format: 'openapi' }]);
  expect(JSON.parse(documentation[1])).toEqual(description);
});

test.each([
  [
    'declares its charset in itself',
    {
      body: Buffer.from(`<meta charset="windows-1255">${prose}`.replace('Harbor', '\xf0\xee\xec'), 'latin1'),
    },
    '# נמל',
  ],
  ['has no type', { type: '', body: `<!DOCTYPE html>${prose}` }, '# Harbor'],
  [
    'has an unusual type',
    { type: 'application/x-download', body: `# Harbor\n${exampleDocumentation}` },
    '# Harbor',
  ],
  ['has an empty main', { body: `<main></main><p>${exampleDocumentation}` }, 'Get a token'],
  [
    'folds its sections',
    { body: `<button>POST /ships</button><button>Copy</button><p>${exampleDocumentation}` },
    'POST /ships \n\nGet',
  ],
  [
    'has sections about copying',
    { body: `<summary>Copy a file</summary><button>Copy a folder</button><p>${exampleDocumentation}` },
    'Copy a file',
  ],
  [
    'refreshes to another',
    { body: '<meta http-equiv="Refresh" content="0; URL=\'v2\'">Redirecting' },
    '# Harbor',
  ],
  ['frames another', { body: '<iframe src="v2"></iframe>' }, '# Harbor'],
])('a page that %s is read', async (_form, page, start) => {
  pages.set('/', page).set('/v2', { body: prose });
  expect((await read()).documentation[1].slice(0, start.length)).toBe(start);
});

test('llms.txt leads to the pages that the request is about', async () => {
  pages.set('/', { body: '<div id="app"></div><script src="/app.js"></script>' });
  pages.set('/llms.txt', {
    type: 'text/plain',
    body: `# Harbor\n\n- [Customers](/customers.md)\n- [Tides](/tides.md)\n${'About Harbor. '.repeat(20)}`,
  });
  pages.set('/customers.md', { type: 'text/markdown', body: exampleDocumentation });
  expect((await read()).sources.map(({ sourceUrl }) => sourceUrl)).toEqual([
    `${DOCS}/llms.txt`,
    `${DOCS}/customers.md`,
  ]);
});

test('a PDF is read from a link and from an upload', async () => {
  const pdf = pdfOf(exampleDocumentation.split('\n'));
  pages.set('/manual', { type: 'application/pdf', body: pdf });
  expect(await read(`${DOCS}/manual`)).toMatchObject({
    sources: [{ format: 'pdf' }],
    documentation: [`${DOCS}/manual`, exampleDocumentation],
  });
  expect(
    (await generate({}, [`data:application/pdf;base64,${pdf.toString('base64')}`])).state.validation.valid,
  ).toBe(true);
});

test('a page that needs JavaScript is rendered by a browser whose only network is the egress client', async () => {
  const connected = vi.fn((socket) => socket.destroy());
  await using listener = createServer(connected);
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const own = `127.0.0.1:${listener.address().port}`;
  pages
    .set('/', { body: '<div id="app"></div><script src="/app.js"></script>' })
    .set('/content', { body: prose });
  pages.set('/app.js', {
    type: 'text/javascript',
    body: `Promise.allSettled([
      fetch('http://${own}/'),
      fetch('/write', { method: 'POST' }),
      new Promise((done) => (new WebSocket('ws://${own}/').onclose = done)),
    ]).then(() => fetch('/content')).then((reply) => reply.text()).then((html) => (app.innerHTML = html));`,
  });
  expect((await read()).documentation[1]).toContain('Pass next as the cursor parameter');
  expect(connected).not.toHaveBeenCalled();
  expect(site.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
});

test.each([
  ['DOCUMENTATION_FETCH_FAILED', 'answered 404', DOCS, { status: 404 }],
  ['DOCUMENTATION_FETCH_FAILED', 'sign-in', DOCS, { body: '<form><input type="password"></form>' }],
  ['DOCUMENTATION_FETCH_FAILED', 'redirects', DOCS, { status: 302, headers: { location: '/' } }],
  ['DOCUMENTATION_EMPTY', 'no readable text', DOCS, { body: '<p> </p>' }],
  ['DOCUMENTATION_RENDER_FAILED', 'no Chromium', DOCS, { body: '<script src="/app.js"></script>' }],
  ['DOCUMENTATION_URL_BLOCKED', 'signed', `${DOCS}/?X-Amz-Signature=1`, { body: prose }],
  [
    'DOCUMENTATION_URL_BLOCKED',
    '127.0.0.1',
    DOCS,
    { status: 302, headers: { location: `https://127.0.0.1:${api.port}/` } },
  ],
  ['DOCUMENTATION_FORMAT', 'image/png', DOCS, { type: 'image/png', body: 'PNG' }],
  ['DOCUMENTATION_FORMAT', 'damaged', DOCS, { type: 'application/pdf', body: '%PDF-1.4' }],
  [
    'DOCUMENTATION_FORMAT',
    'ships.yaml',
    DOCS,
    asJson({ ...description, paths: { '/ships': { $ref: 'ships.yaml' } } }),
  ],
  ['DOCUMENTATION_LIMIT', '4 MiB', DOCS, { body: 'a'.repeat(5_000_000) }],
  ['DOCUMENTATION_LIMIT', 'at most 3 links', [1, 2, 3, 4].map((page) => `${DOCS}/${page}`).join('\n'), {}],
])('%s (%s) is reported before any model is called', async (code, cause, link, page) => {
  const { settings } = tenon.services;
  const { TENON_CHROMIUM } = settings;
  settings.TENON_CHROMIUM = 'a-browser-that-is-not-installed';
  onTestFinished(() => void Object.assign(settings, { TENON_CHROMIUM }));
  pages.set('/', page);
  const { validation, sources } = await read(link);
  expect(validation).toMatchObject({
    code,
    stage: 'documentation',
    details: { message: expect.stringContaining(cause) },
  });
  expect(sources[0]).toMatchObject({ status: 'failed', error: { code } });
  expect(stages()).toEqual([]);
});

test('a failed link is tried again, and a snapshot is never fetched twice', async () => {
  const session = await generate(asking, [], `בנה כלי לפי התיעוד: ${DOCS}/api`);
  expect(session.state.validation.message).toContain('לא הצלחתי לפתוח');
  pages.set('/api', { body: prose });
  const { documentation, sources } = await session.prompt('Again');
  expect(sources).toMatchObject([{ status: 'read', documentationIndex: 0 }]);
  pages.set('/api', { body: '<p>Changed</p>' });
  expect(await session.prompt(`Docs: ${DOCS}/api`)).toMatchObject({ documentation, sources });
});

test('a base URL that answers a question is no failed link, and a link to documentation still is', async () => {
  const session = await generate(asking);
  api.answer = (_request, response) => response.writeHead(404).end();
  onTestFinished(() => void (api.requests.length = 0));
  expect(await session.prompt('https://api.harbor.example/v2')).toMatchObject({
    validation: { stage: 'plan' },
    sources: [],
  });
  expect((await session.prompt(DOCS)).validation.code).toBe('DOCUMENTATION_FETCH_FAILED');
});

test('pasted text supersedes a failed link', async () => {
  const session = await generate({}, [], `Use the docs at ${DOCS}/gone`);
  const state = await session.prompt(exampleRequest, { documentation: [exampleDocumentation] });
  expect(state).toMatchObject({ validation: { valid: true }, sources: [{ status: 'superseded' }] });
  expect(site.requests).toHaveLength(1);
});

test("a signed link's key is stored nowhere", async () => {
  const { state } = await generate({}, [`${DOCS}/?token=5d4c3b2a`], `Docs: ${DOCS}/b?sig=5d4c3b2a`);
  expect(state.sources.map(({ error }) => error.code)).toEqual(Array(2).fill('DOCUMENTATION_URL_BLOCKED'));
  expect(await tablesHolding(tenon.services.db, '5d4c3b2a')).toEqual([]);
});

test('a pasted curl command is explained and not sent, and its credential is stored nowhere', async () => {
  await generate(asking, [
    "curl https://api.harbor.example/ships \\\r\n  -H 'X-Api-Key: 9f8e7d6c5b4a' -d name=Argo",
  ]);
  expect(sentTo('plan').prompt).toContain(
    'POST https://api.harbor.example/ships\nX-Api-Key: [credential]\nContent-Type: application/x-www-form-urlencoded',
  );
  expect(await tablesHolding(tenon.services.db, '9f8e7d6c5b4a')).toEqual([]);
  expect(api.requests).toEqual([]);
});

test('plain OpenAPI operations need no coding call, and written tools compose them', async () => {
  pages.set('/', asJson(description));
  const session = await generate(
    { plan: importing([plain], { network: { allowedHosts: ['other.example'] } }) },
    [DOCS],
  );
  expect(stages()).toEqual(['plan', 'review']);
  expect(session.state.draft.artifact.network).toEqual({ allowedHosts: ['api.harbor.example'] });

  const responses = [
    { method: 'GET', url: 'https://api.harbor.example/flagship', body: { id: 's1' } },
    { method: 'GET', url: 'https://api.harbor.example/ships/s1', body: { tonnage: 9 } },
  ];
  const composed = {
    key: 'weigh',
    name: 'Weigh',
    description: 'Weighs the flagship.',
    steps: 'Find it, read it.',
    uses: ['getFlagship', 'getShip'],
    inputSchema: { type: 'object' },
    outputSchema: { type: 'integer' },
    example: { input: {}, responses, output: 9 },
  };
  const code =
    "const requests = 2;\nexport default async (_, ctx) => (await ctx.call('getShip', await ctx.call('getFlagship'))).tonnage";
  script({ plan: importing([composed], { keep: ['get_ship'] }), code });
  const state = await session.prompt('Also weigh the flagship');
  expect(state.validation).toMatchObject({ valid: true });

  api.answer = () => ({ id: 'argo', tonnage: 40 });
  const runTest = await setUp(state, { secrets: { [state.draft.setup.schema[0].key]: 'the-ship-key' } });
  expect((await runTest('weigh', {})).output).toBe(40);
  expect((await runTest('get_ship', { id: 'x' })).output).toEqual({ id: 'argo', tonnage: 40 });
  expect(api.requests.splice(0).map(({ url, headers }) => `${url.pathname} ${headers['x-key']}`)).toEqual([
    '/flagship the-ship-key',
    '/ships/argo the-ship-key',
    '/ships/x the-ship-key',
  ]);

  script({ plan: importing([{ ...plain, operation: 'sinkShip' }]) });
  expect((await session.prompt('Sink it')).validation.code).toBe('PLAN_MISMATCH');
  expect(sentTo('plan').entries.find(({ role }) => role === 'user').text).toContain(code);

  // A session without the file cannot import again, so its coder carries the whole module over.
  const whole = state.draft.artifact.code;
  const { network, setupSchema } = state.plan;
  script({
    plan: importing([], { openapi: undefined, network, setupSchema, keep: ['get_ship', 'weigh'] }),
    code: whole,
  });
  const later = await tools.authoring.create({ implementationId: state.implementationId });
  expect((await later.prompt('Tidy it')).validation).toMatchObject({ valid: true });
  expect(['plan', 'code', 'review'].filter((stage) => !sentTo(stage).prompt.includes(whole))).toEqual([]);
});

test('of large documentation, every stage reads the selected parts and those on signing in', async () => {
  const filler = (count, make) =>
    Array.from({ length: count }, (_item, index) => make(index, 'Words about it. '.repeat(40)));
  const others = filler(100, (index, text) => [
    `/other${index}`,
    { get: { description: text, responses: reply } },
  ]);
  const paths = {
    ...description.paths,
    ...Object.fromEntries(others),
    '/oauth/token': { post: { responses: reply } },
  };
  pages.set('/', asJson({ ...description, paths }));
  const guide = [
    ...filler(30, (index, text) => `# Topic ${index}\n${text}\n`),
    '# Authentication\nUse a key.\n',
  ].join('');
  const { state } = await generate(
    {
      selection: json({ sections: ['2:getShip', '1:7', 'getFlagship', 'GET /other3'] }),
      plan: importing([plain], { openapi: { documentation: 2 } }),
    },
    [DOCS, guide],
  );
  expect(state.validation.valid).toBe(true);
  expect(stages()).toEqual(['selection', 'plan', 'review']);
  expect(sentTo('selection').prompt).toMatch(/1:7 Topic 7[^]*2:getShip GET \/ships\/\{id\}/);
  for (const { prompt } of [sentTo('plan'), sentTo('review')]) {
    for (const kept of ['Topic 7', 'Use a key.', '/oauth/token', 'X-Key', 'tonnage', '/flagship', '/other3'])
      expect(prompt).toContain(kept);
    expect(prompt).not.toMatch(/Topic 8|\/other4/);
  }
});
