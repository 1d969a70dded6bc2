import getPort from 'get-port';
import { sql } from 'kysely';
import { afterAll, beforeEach, expect } from 'vitest';
import { API, secretField } from './gateway.ts';
import { CLIENT_SECRET, IDENTITY, startIdentityProvider } from './identity-provider.ts';
import { startTenon } from './stack.ts';
import { artifactOf, createDraft, resourceOf, testAndPublish } from './tools.ts';
import { startUpstream } from './upstream.ts';

/** A token endpoint whose replies each test writes, for what the real provider never does. */
export const SCRIPTED = 'login.example.test';
const port = await getPort({ host: '127.0.0.1' });
export const identity = await startIdentityProvider(`http://127.0.0.1:${port}`);
export const login = await startUpstream([SCRIPTED]);
export const api = await startUpstream([API]);
const routes = [identity.routes, login.routes, api.routes].join(',');
export const tenon = await startTenon({
  TENON_PORT: String(port),
  TENON_TENANT_ROUTES: routes,
  TENON_ACCOUNT_ROUTES: routes,
});
export const { db } = tenon.services;

export const lastToken = () => api.requests.at(-1)!.headers.authorization!.replace('Bearer ', '');
export const refuse = (response, status = 401, body = {}) =>
  response.writeHead(status).end(JSON.stringify(body));
export const expire = (table, { implementationId }) =>
  db
    .updateTable(table)
    .set({ expiresAt: sql`now()` })
    .where('implementationId', '=', implementationId)
    .execute();
export const rowsOf = (table, { implementationId }) =>
  db.selectFrom(table).selectAll().where('implementationId', '=', implementationId).execute();

beforeEach(() => {
  identity.account = 'ada';
  login.requests.length = 0;
  api.answer = async ({ headers }, response) => {
    const token = headers.authorization!.replace('Bearer ', '');
    const owner = token.startsWith('scripted-')
      ? token.slice('scripted-'.length)
      : await identity.ownerOf(token);
    return owner ? { owner, echo: token } : refuse(response);
  };
});
afterAll(async () => {
  await tenon.stop();
  await Promise.all([identity.close(), login.close(), api.close()]);
});

export function toolWith(access, { host = IDENTITY, method = 'post', providedBy = undefined } = {}) {
  const artifact = artifactOf({
    network: { allowedHosts: [API, host] },
    setupSchema: [
      { key: 'clientId', label: 'Client id', type: 'string', required: true, providedBy },
      secretField('clientSecret', { hosts: [host], usage: 'exchange', providedBy }),
    ],
    resources: [resourceOf('call')],
    code: `export default async ({ method }, ctx) => ctx.http.request({
      url: 'https://${API}/me', method, headers: { Authorization: 'Bearer ' + (await ctx.http.exchange('login')) },
    });`,
    ...access,
  });
  return { artifact, config: { clientId: `client-${method}` }, secrets: { clientSecret: CLIENT_SECRET } };
}

export const run = ({ tools, target }, fields = {}) => tools.run({ ...target, ...fields });
export const outcome = async (tool, fields = {}) => {
  const result = await run(tool, fields);
  return result.ok ? result.output.owner : result.error.code;
};

export function oauthTool(fields = {}, options = {}) {
  const { host = IDENTITY } = options;
  const urls = { authorizationUrl: `https://${host}/auth`, tokenUrl: `https://${host}/token` };
  const client = { clientId: 'clientId', clientSecret: 'clientSecret' };
  return toolWith(
    {
      oauth: [
        {
          key: 'login',
          label: 'Example',
          ...urls,
          ...client,
          scopes: ['openid'],
          per: 'tenant',
          tokenHosts: [API],
          ...fields,
        },
      ],
    },
    options,
  );
}

/** Plays a browser up to the provider's redirect back to Tenon. */
export async function authorize({ url }) {
  const cookies = new Map();
  async function visit(address, init = {}) {
    const headers = { cookie: [...cookies].map((pair) => pair.join('=')).join('; '), ...init.headers };
    const reply = await (address.startsWith(tenon.url) ? fetch : tenon.services.egress.tenant.fetch)(
      address,
      { ...init, headers, redirect: 'manual' },
    );
    for (const cookie of reply.headers.getSetCookie()) cookies.set(...cookie.split(';')[0].split(/=(.*)/, 2));
    return reply;
  }
  const follow = async (address) => new URL((await visit(address)).headers.get('location'), address).href;
  const started = await visit(`${tenon.url}/oauth/start`, {
    method: 'POST',
    headers: { authorization: `Bearer ${url.split('#')[1]}` },
  });
  if (!started.ok) throw new Error((await started.json()).error.message);
  let callback = (await started.json()).url;
  while (!callback.startsWith(tenon.url)) callback = await follow(callback);
  return { callback, finish: async (address = callback) => new URL(await follow(address)).hash };
}

export const connect = async (link) => (await authorize(await link)).finish();
export const linkFor = ({ tools, target }, fields = {}) =>
  tools.oauth.connectLink({ ...target, key: 'login', ...fields });
export const statusOf = async ({ tools, target }, fields = {}) =>
  (await tools.oauth.status({ ...target, ...fields }))[0].status;

/** Has `login` consent at once, and give this answer at its token endpoint. */
export function scriptLogin(answer) {
  login.answer = (request, response) => {
    const { pathname, searchParams } = request.url;
    if (pathname !== '/auth') return answer(request, response);
    const location = `${searchParams.get('redirect_uri')}?code=1&state=${searchParams.get('state')}`;
    return response.writeHead(302, { location }).end();
  };
}

export function scriptedTool(tokens, fields = {}) {
  scriptLogin(() => ({ access_token: 'scripted-first', token_type: 'bot', ...tokens }));
  return connectedTool(oauthTool(fields, { host: SCRIPTED }));
}

export async function connectedTool(options = oauthTool()) {
  const tool = await createDraft(tenon.owner, options);
  expect(await connect(linkFor(tool))).toBe('#connected');
  await testAndPublish(tool);
  return tool;
}
