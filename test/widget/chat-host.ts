import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { newId } from '../../infra/ids.ts';
import { publishAgent, userToken } from '../support/agents.ts';
import { launchBrowser } from '../support/browser.ts';
import { startModelServer } from '../support/model-server.ts';
import { startTenon } from '../support/stack.ts';
import { API_HOST, artifactOf, publishTool, resourceOf } from '../support/tools.ts';
import { startUpstream } from '../support/upstream.ts';

export const homes = [
  {
    id: 'h1',
    name: 'Garden flat, Zamalek',
    kind: '3 bedrooms · 140 m²',
    price: '$240,000',
    ready: 'Now',
    link: '/homes/h1',
    photo: 'https://pictures.test/h1.png',
  },
  {
    id: 'h2',
    name: 'Loft by the river',
    kind: '2 bedrooms · 95 m²',
    price: '$185,000',
    ready: 'June',
    link: 'https://listings.test/h2',
  },
];

export const search = {
  toolCalls: [{ name: 'search_homes', arguments: { regions: ['Zamalek'], maximum: 250_000 } }],
};

export const MARKDOWN =
  '## Two homes\n\n| Home | Price |\n|---|--:|\n| **Loft** | 185 |\n\n```sh\necho "<b>"\n```\n\n- one\n- two';

const filters = { regions: { type: 'array', items: { type: 'string' } }, maximum: { type: 'number' } };

const artifact = artifactOf({
  resources: [
    resourceOf('search_homes', { inputSchema: { type: 'object', properties: filters } }),
    resourceOf('book_viewing'),
  ],
  code: `export default (body, ctx) => ctx.http.request({
    url: 'https://${API_HOST}/' + ctx.resource, method: 'POST', body, headers: { Authorization: ctx.credentials.apiKey },
  });`,
});

const actions = [
  {
    resource: 'search_homes',
    title: 'Search homes',
    sideEffectFree: true,
    records: { path: '/items', totalPath: '/total' },
    cards: {
      title: 'name',
      subtitle: 'kind',
      url: 'link',
      imageUrl: 'photo',
      fields: [
        { label: 'Price', field: 'price' },
        { label: 'Ready', field: 'ready' },
      ],
    },
    hostSearch: {
      target: 'homes',
      controls: ['regions', 'maximum'].map((name) => ({ input: name, control: name })),
    },
  },
  { resource: 'book_viewing', title: 'Book a viewing' },
];

/** The host page's own script. `window.host` is its state, which tests read and change. */
function hostScript() {
  const { host } = window;
  host.filters = { regions: null, maximum: null };
  host.revision = 0;
  host.mount = (options) =>
    Tenon.mountAgent({
      authorization: { getAccessToken: () => window.currentToken() },
      getPageContext: () => ({ route: location.pathname, selectedResourceId: host.selected }),
      hostSearch: {
        target: 'homes',
        controls: ['regions', 'maximum'],
        getRevision: () => host.revision,
        getSnapshot: () => ({ revision: host.revision, controls: host.filters }),
        apply(controls, { expectedRevision }) {
          if (expectedRevision !== host.revision) return false;
          host.filters = controls;
          host.revision++;
          return true;
        },
      },
      ...host.options,
      ...options,
    });
  host.mounted = host.mount();
}

/** Rules that would wreck a widget without a shadow root and a reset. */
const HOST_STYLE = `
  html { font-size: 10px } body { font: 16px Inter, sans-serif; letter-spacing: 1px; text-transform: uppercase }
  button, textarea, p { color: red !important } #inline { height: 560px; max-width: 900px; margin: auto }`;

/** Tenon, a scripted model, an API with two tools, and a host's site on another origin under a strict policy. */
export async function startChatHost() {
  const model = await startModelServer();
  const api = await startUpstream([API_HOST]);
  const tenon = await startTenon({ ...model.settings(), TENON_TENANT_ROUTES: api.routes });
  const tagTokens = { current: '' };
  const site = createServer((request, response) => {
    const url = new URL(request.url!, origin);
    if (url.pathname === '/host.js')
      return void response.setHeader('content-type', 'text/javascript').end(`(${hostScript})()`);
    if (url.pathname === '/host.css')
      return void response.setHeader('content-type', 'text/css').end(HOST_STYLE);
    if (url.pathname === '/bundled.js')
      return void response
        .setHeader('content-type', 'text/javascript')
        .end(readFileSync(new URL(import.meta.resolve('@tenon/sdk/chat'))));
    if (url.pathname === '/token') return void response.end(JSON.stringify({ token: tagTokens.current }));
    const loader = `${tenon.url}/widget/v1/loader.js`;
    const head =
      url.pathname === '/tag'
        ? `<script src="${loader}" data-agent-id="${agentId}" data-token-url="/token"></script>`
        : `<script defer src="${loader}"></script><script defer src="/host.js"></script>`;
    response.writeHead(200, {
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': `default-src 'none'; script-src 'self' ${tenon.url}; connect-src 'self' ${tenon.url}; style-src 'self'; img-src https://pictures.test; require-trusted-types-for 'script'`,
    });
    response.end(`<!doctype html><html lang="${url.searchParams.get('lang') ?? 'en'}"><title>Host</title>
      <meta name="viewport" content="width=device-width"><link rel="stylesheet" href="/host.css">${head}
      <main><h1>Homes</h1><div id="inline"></div></main>`);
  });
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://localhost:${(site.address() as AddressInfo).port}`;

  const { implementationId } = await publishTool(tenon.owner, { artifact });
  const definition = {
    name: 'Homes assistant',
    actions: actions.map((action) => ({ ...action, implementationId })),
    allowedOrigins: [origin],
  };
  const agentId = await publishAgent(tenon.owner, definition);
  const browser = await launchBrowser();
  const signIn = (fields = {}) =>
    userToken(tenon.owner, { endUser: { id: newId('user'), email: 'ada@acme.test' }, ...fields });

  /** A page of the host as a new user. The test fails on a script error, a policy violation or a third-party request. */
  async function visit({ options = {}, path = '/', context: settings = {}, token = '', isOpen = true } = {}) {
    const user = { token: token || (await signIn()) };
    tagTokens.current = user.token;
    model.queue.length = model.requests.length = api.requests.length = 0;
    api.answer = () => ({ items: homes, total: 12 });
    const context = await browser.newContext({
      reducedMotion: 'reduce',
      permissions: ['clipboard-read', 'clipboard-write'],
      ...settings,
    });
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    const faults: string[] = [];
    const requests: string[] = [];
    page.on('pageerror', (error) => faults.push(String(error.stack)));
    page.on(
      'console',
      (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    const logged: string[] = [];
    page.on('console', (message) => logged.push(message.text()));
    page.on('request', (request) => requests.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      const known = [origin, tenon.url, ...(options.imageOrigins ?? [])].map((url) => new URL(url).origin);
      expect([...faults, ...requests.filter((url) => !known.includes(new URL(url).origin))]).toEqual([]);
    });
    await page.exposeFunction('currentToken', () => user.token);
    await page.addInitScript((given) => (window.host = { options: given }), { agentId, ...options });
    await page.goto(origin + path);
    await page.evaluate(() => Promise.resolve(host.mounted ?? Tenon.widget).then(() => undefined));

    const button = (name: string) => page.getByRole('button', { name, exact: true });
    const log = page.getByRole('log');
    const field = page.getByRole('textbox');
    if (isOpen && !options.container) await page.locator('.launcher').click();
    return {
      page,
      context,
      user,
      requests,
      logged,
      button,
      log,
      field,
      async say(text: string) {
        await page.locator('.submit:has(.send)').waitFor();
        await field.fill(text);
        await field.press('Enter');
      },
      expectText: (text: string) => expect.poll(() => log.innerText()).toContain(text),
      /** Resolves once no turn is running. */
      idle: () => page.locator('.submit:has(.send)').waitFor(),
    };
  }

  return {
    tenon,
    model,
    api,
    agentId,
    definition,
    origin,
    signIn,
    visit,
    async stop() {
      await browser.close();
      site.close();
      await Promise.all([model.close(), api.close()]);
      await tenon.stop();
    },
  };
}

/** A model's answer that the test writes piece by piece. */
export function dictate() {
  const { readable, writable } = new TransformStream<string, string>();
  const writer = writable.getWriter();
  return {
    reply: { text: readable },
    write: (text: string) => void writer.write(text),
    end: () => void writer.close(),
  };
}
