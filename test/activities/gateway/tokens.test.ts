import getPort from 'get-port';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { deleteExpiredAccess } from '../../../activities/gateway/cleanup.ts';
import { findGrant, leaseGrant } from '../../../activities/gateway/grant-store.ts';
import { findRunnable } from '../../../activities/implementations/run.ts';
import { startProcess } from '../../../infra/cli/process.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { API, openRun } from '../../support/gateway.ts';
import { CLIENT_SECRET, IDENTITY } from '../../support/identity-provider.ts';
import { spawnTenon } from '../../support/stack.ts';
import { publishTool, testAndPublish } from '../../support/tools.ts';
import {
  SCRIPTED,
  api,
  connect,
  connectedTool,
  db,
  expire,
  identity,
  lastToken,
  linkFor,
  login,
  outcome,
  refuse,
  rowsOf,
  run,
  scriptedTool,
  statusOf,
  tenon,
  toolWith,
} from '../../support/oauth-tools.ts';

describe('token exchange', () => {
  const inBody = {
    credentials: ['id', 'secret'].map((part) => ({
      credential: part === 'id' ? 'clientId' : 'clientSecret',
      in: 'body',
      name: `/client_${part}`,
    })),
  };
  const exchangeTool = (fields = inBody, { host = IDENTITY, method = 'post' } = {}) => {
    const body = { grant_type: 'client_credentials' };
    const recipe = {
      key: 'login',
      url: `https://${host}/token`,
      body,
      bodyEncoding: 'form',
      tokenPath: '/access_token',
      tokenHosts: [API],
      ...fields,
    };
    const implementationPlan = { connectionTest: { kind: 'exchange', exchange: 'login' } };
    return toolWith({ tokenExchanges: [recipe], implementationPlan }, { host, method });
  };

  test.each([
    ['post', inBody],
    ['basic', { basic: { username: 'clientId', password: 'clientSecret' } }],
  ])('client credentials by %s give a token that code never sees', async (method, fields) => {
    const tool = await publishTool(tenon.owner, exchangeTool(fields, { method }));
    expect(await run(tool)).toMatchObject({
      output: { owner: `client-${method}`, echo: '[REDACTED]' },
      httpCalls: 2,
    });
    expect(await tablesHolding(db, lastToken())).toEqual([]);
  });

  test('a server that does not decode a client in Basic gets it unencoded, and a refusal is named', async () => {
    const unencoded = `Basic ${btoa(`client-post:${CLIENT_SECRET}`)}`;
    login.answer = ({ headers }, response) =>
      headers.authorization === unencoded ? { access_token: 'scripted-bob' } : refuse(response);
    const basic = { username: 'clientId', password: 'clientSecret' };
    const tool = await publishTool(tenon.owner, exchangeTool({ basic }, { host: SCRIPTED }));
    expect([await outcome(tool), login.requests.length]).toEqual(['bob', 2]);

    login.answer = (_request, response) => refuse(response, 400, { error: 'invalid_scope', hint: 'private' });
    const { error } = await tool.tools.authoring.testConnection(tool.target);
    expect([error.message, login.requests.length]).toEqual([expect.stringContaining('invalid_scope'), 3]);
    expect(JSON.stringify(error)).not.toContain('private');
  });

  test('a token serves until it expires or is refused, and is then fetched once', async () => {
    const tool = await publishTool(tenon.owner, exchangeTool());
    const fetchesDuring = async (work) => {
      const before = identity.tokenRequests;
      await work();
      expect(await Promise.all([1, 2, 3, 4].map(() => outcome(tool)))).toEqual(Array(4).fill('client-post'));
      return identity.tokenRequests - before;
    };
    expect(await fetchesDuring(() => {})).toBe(0);
    expect(await fetchesDuring(() => expire('accessTokens', tool))).toBe(1);
    expect(await fetchesDuring(() => identity.revokeToken(lastToken()))).toBe(1);
    expect(await fetchesDuring(() => tool.tools.authoring.testConnection(tool.target))).toBe(1);
    await expire('accessTokens', tool);
    await deleteExpiredAccess(db);
    expect(await rowsOf('accessTokens', tool)).toEqual([]);
  });

  test('a replaced secret takes effect at once, despite the cache', async () => {
    const tool = await publishTool(tenon.owner, exchangeTool());
    await tool.tools.authoring.replaceSecret({
      ...tool.target,
      secrets: { clientSecret: 'no longer right' },
    });
    const { error } = await run(tool);
    expect(error).toMatchObject({ code: 'HTTP_ERROR', source: 'api' });
    expect(error.details.http[0].response).toEqual({ status: 401, statusText: 'Unauthorized' });
  });

  test("a JSON login works with no lifetime, stays within the token's hosts, and has its reply withheld", async () => {
    const tool = exchangeTool(
      { ...inBody, bodyEncoding: 'json', body: { a: 1 }, tokenPath: '/data/jwt' },
      { host: SCRIPTED },
    );
    login.answer = () => ({ data: { jwt: 'scripted-bob' } });
    const published = await publishTool(tenon.owner, tool);
    expect(JSON.parse(login.requests[0].body)).toEqual({
      a: 1,
      client_id: 'client-post',
      client_secret: CLIENT_SECRET,
    });
    expect([await outcome(published), login.requests.length]).toEqual(['bob', 1]);

    const { connection } = await findRunnable(tenon.services, {
      ...published.target,
      accountId: tenon.accountId,
    });
    const { request, exchange } = openRun(tenon.services, connection);
    const elsewhere = await request({
      url: `https://${SCRIPTED}/`,
      query: { token: await exchange('login') },
    });
    expect([elsewhere.error.code, (await exchange('other')).error.code]).toEqual([
      'CREDENTIAL_HOST_DENIED',
      'HTTP_REQUEST_INVALID',
    ]);

    login.answer = () => ({ moved: 'private-token' });
    const { error } = await published.tools.authoring.testConnection(published.target);
    expect(error).toMatchObject({
      code: 'HTTP_INVALID_RESPONSE',
      message: expect.stringContaining('/data/jwt'),
    });
    expect(JSON.stringify(error)).not.toContain('private-token');
  });
});

describe('refreshing', () => {
  test('a rotating refresh token is used once across two Tenons', async () => {
    const tool = await connectedTool();
    await using second = await startProcess({ ...tenon.environment, TENON_PORT: String(await getPort()) }, [
      'api',
    ]);
    const { connection } = await findRunnable(tenon.services, { ...tool.target, accountId: tenon.accountId });
    async function call(services) {
      const { request, exchange } = openRun(services, connection);
      return (await request({ headers: { authorization: `Bearer ${await exchange('login')}` } })).owner;
    }
    for (const invalidate of [() => expire('oauthGrants', tool), () => identity.revokeToken(lastToken())]) {
      await invalidate();
      const before = identity.tokenRequests;
      const calls = Array.from({ length: 16 }, (_, index) =>
        call(index % 2 ? tenon.services : second.services),
      );
      expect(await Promise.all(calls)).toEqual(Array(16).fill('ada'));
      expect(identity.tokenRequests - before).toBe(1);
    }
  });

  test('after a 401 a read is replayed once, and a write never', async () => {
    const tool = await connectedTool();
    async function cost(method) {
      const [sent, refreshed] = [api.requests.length, identity.tokenRequests];
      return [
        await outcome(tool, { input: { method } }),
        api.requests.length - sent,
        identity.tokenRequests - refreshed,
      ];
    }
    await identity.revokeToken(lastToken());
    expect(await cost('GET')).toEqual(['ada', 2, 1]);
    await identity.revokeToken(lastToken());
    expect(await cost('POST')).toEqual(['HTTP_ERROR', 1, 1]);
    expect(await cost('POST')).toEqual(['ada', 1, 0]);
    api.answer = (_request, response) => refuse(response);
    expect(await cost('GET')).toEqual(['HTTP_ERROR', 2, 1]);
  });

  test('a dead grant shows as "reconnect", and a rollback does not revive it', async () => {
    const tool = await connectedTool();
    const { revision } = await testAndPublish(tool);
    await identity.revokeGrant(lastToken());
    expect((await run(tool)).error).toMatchObject({
      code: 'CONNECTION_REQUIRED',
      details: { connection: { reconnect: true } },
    });
    await tool.tools.authoring.rollback({ ...tool.target, version: 1, expectedRevision: revision });
    const sent = api.requests.length + identity.tokenRequests;
    expect([await outcome(tool), await statusOf(tool)]).toEqual(['CONNECTION_REQUIRED', 'reconnect']);
    expect(api.requests.length + identity.tokenRequests).toBe(sent);
    await connect(linkFor(tool, { published: true }));
    expect(await outcome(tool)).toBe('ada');
  });

  const refreshTokensSent = () =>
    login.requests.flatMap(({ body }) => new URLSearchParams(body).getAll('refresh_token'));

  test('a passing error keeps the grant, and a reply with no refresh token or lifetime keeps the old token', async () => {
    const tool = await scriptedTool({ refresh_token: 'kept', expires_in: '3600' });
    await expire('oauthGrants', tool);
    for (const [answer, code] of [
      [(response) => refuse(response, 503, { error: 'invalid_grant' }), 'HTTP_ERROR'],
      [(response) => refuse(response, 401, { error: 'invalid_client' }), 'HTTP_ERROR'],
      [(response) => refuse(response, 401, { error: 'access_denied' }), 'HTTP_ERROR'],
      [(response) => refuse(response, 400, { error: 'temporarily_unavailable' }), 'HTTP_ERROR'],
      [(response) => refuse(response, 400, { status: 'BAD_CLIENT_SECRET' }), 'HTTP_ERROR'],
      [(response) => response.writeHead(403).end('<html>'), 'HTTP_ERROR'],
      [(response) => refuse(response, 200, { ok: false, error: 'internal_error' }), 'HTTP_INVALID_RESPONSE'],
      [(response) => response.end('<html>'), 'HTTP_INVALID_RESPONSE'],
      [(response) => void response.destroy(), 'HTTP_NETWORK_ERROR'],
    ]) {
      login.answer = (_request, response) => answer(response);
      expect([await outcome(tool), await statusOf(tool)]).toEqual([code, 'connected']);
    }
    login.answer = () => ({ access_token: 'scripted-second' });
    expect([await outcome(tool), await outcome(tool)]).toEqual(['second', 'second']);
    await expire('oauthGrants', tool);
    await outcome(tool);
    expect(refreshTokensSent()).toEqual(Array(11).fill('kept'));
  });

  test('a refresh that a provider refuses in words of its own shows as "reconnect" until it works again', async () => {
    const tool = await scriptedTool({ refresh_token: 'kept', expires_in: 3600 });
    for (const [provider, status, body] of [
      ['Atlassian', 403, { error: 'unauthorized_client', error_description: 'refresh_token is invalid' }],
      ['HubSpot', 400, { status: 'BAD_REFRESH_TOKEN' }],
      ['Microsoft', 400, { error: 'interaction_required' }],
      ['Shopify', 401, { error: 'invalid_request' }],
      ['Slack', 200, { ok: false, error: 'token_revoked' }],
      ['Zoom', 400, { reason: 'Invalid Token!', error: 'invalid_request' }],
    ]) {
      await expire('oauthGrants', tool);
      login.answer = (_request, response) => refuse(response, status, body);
      expect([provider, await outcome(tool), await statusOf(tool)]).toEqual([
        provider,
        'CONNECTION_REQUIRED',
        'reconnect',
      ]);
      login.answer = () => ({ access_token: `scripted-${provider}`, expires_in: 3600 });
      expect([await outcome(tool), await statusOf(tool)]).toEqual([provider, 'connected']);
    }
  });

  test.each([
    ['no lifetime is refreshed after five minutes', { refresh_token: 'first' }, 5],
    ['no lifetime and no refresh token is kept', {}, null],
    ['ten years is kept for ten years', { expires_in: 3650 * 86_400 }, 3650 * 1440 - 1],
  ])('a token with %s', async (_name, tokens, minutes) => {
    const [{ expiresAt }] = await rowsOf('oauthGrants', await scriptedTool(tokens));
    expect(expiresAt && Math.ceil((expiresAt - Date.now()) / 60_000)).toBe(minutes);
  });

  test.each([{}, { expires_in: 0 }])(
    'a token issued with %j serves until the API refuses it, however its refresh fails',
    async (lifetime) => {
      const tool = await scriptedTool({ refresh_token: 'kept', ...lifetime });
      for (const fail of [
        (response) => refuse(response, 503),
        (response) => void response.destroy(),
        (response) => refuse(response, 400, { error: 'unsupported_grant_type' }),
        (response) => refuse(response, 400, { error: 'invalid_grant' }),
      ]) {
        await expire('oauthGrants', tool);
        login.answer = (_request, response) => fail(response);
        expect([await outcome(tool), await outcome(tool)]).toEqual(['first', 'first']);
        expect(await statusOf(tool)).toBe('connected');
      }
      expect(refreshTokensSent()).toHaveLength(4);
      api.answer = (_request, response) => refuse(response);
      expect([await outcome(tool), await statusOf(tool)]).toEqual(['CONNECTION_REQUIRED', 'reconnect']);
    },
  );

  test('a rotated token is saved even if the run that asked has ended', async () => {
    const tool = await scriptedTool({ refresh_token: 'first', expires_in: 3600 });
    const reply = Promise.withResolvers();
    login.answer = () => reply.promise;
    await expire('oauthGrants', tool);
    const { connection } = await findRunnable(tenon.services, { ...tool.target, accountId: tenon.accountId });
    const { exchange, session } = openRun(tenon.services, connection);
    const waiting = exchange('login');
    await vi.waitUntil(() => refreshTokensSent().length > 0, { timeout: 20_000 });
    session.close();
    expect((await waiting).error.code).toBe('CANCELLED');
    reply.resolve({ access_token: 'scripted-second', refresh_token: 'second', expires_in: 3600 });
    expect([await outcome(tool), refreshTokensSent()]).toEqual(['second', ['first']]);
  });

  test('a process that dies in a refresh holds the grant until its lease ends, and loses nothing', async () => {
    const tool = await scriptedTool({ refresh_token: 'first', expires_in: 3600 });
    const doomed = await spawnTenon('api', { ...tenon.environment, TENON_PORT: undefined });
    onTestFinished(async () => void (await doomed.kill()));
    login.answer = () => undefined;
    await expire('oauthGrants', tool);
    const lost = doomed.post('run', tool.target).catch(() => 'lost');
    await vi.waitUntil(() => refreshTokensSent().length > 0, { timeout: 20_000 });
    await doomed.kill();
    expect(await lost).toBe('lost');

    login.answer = () => ({ access_token: 'scripted-second', refresh_token: 'second', expires_in: 3600 });
    const [{ id }] = await rowsOf('oauthGrants', tool);
    expect(await leaseGrant(db, await findGrant(tenon.services, id))).toBe(false);
    const waiting = outcome(tool);
    await db
      .updateTable('oauthGrants')
      .set({ leaseUntil: new Date(0) })
      .where('id', '=', id)
      .execute();
    expect([await waiting, await statusOf(tool)]).toEqual(['second', 'connected']);
    expect(refreshTokensSent()).toEqual(['first', 'first']);
  });

  test('a refused token that cannot be refreshed shows as "reconnect" until it works again', async () => {
    const tool = await scriptedTool({});
    const accept = api.answer;
    api.answer = (_request, response) => refuse(response);
    expect([await outcome(tool), await statusOf(tool)]).toEqual(['CONNECTION_REQUIRED', 'reconnect']);
    api.answer = accept;
    expect([await outcome(tool), await statusOf(tool)]).toEqual(['first', 'connected']);
  });

  test.each([
    ['refused', {}],
    ['expired', { expires_in: 3600 }],
    ['unrenewable', { expires_in: 3600, refresh_token: 'first' }],
    ['dead', { expires_in: 3600, refresh_token: 'first' }],
  ])('a grant that many runs find %s is announced by one webhook', async (fault, tokens) => {
    const tool = await scriptedTool(tokens);
    const { webhooks } = tenon.owner;
    const { id } = await webhooks.create({ url: `https://${SCRIPTED}/hooks/${fault}` });
    api.answer = (_request, response) => refuse(response);
    login.answer = ({ url }, response) =>
      url.pathname === '/token'
        ? refuse(response, 400, { error: fault === 'dead' ? 'invalid_grant' : 'invalid_request' })
        : {};
    if (fault !== 'refused') await expire('oauthGrants', tool);
    await Promise.all([run(tool), run(tool), run(tool)]);
    const { items } = await webhooks.deliveries({ endpointId: id });
    await webhooks.delete({ id });
    expect(items.map(({ event }) => event)).toMatchObject([
      { type: 'connection.reconnect_needed', data: { ...tool.target, key: 'login', userHash: null } },
    ]);
  });
});
