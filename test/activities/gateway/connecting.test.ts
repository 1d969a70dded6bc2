import { describe, expect, test, vi } from 'vitest';
import { redirectUri } from '../../../activities/gateway/authorization.ts';
import { launchBrowser } from '../../support/browser.ts';
import { tablesHolding } from '../../support/database-text.ts';
import { CLIENT_SECRET, IDENTITY } from '../../support/identity-provider.ts';
import { API } from '../../support/gateway.ts';
import { createDraft, testAndPublish } from '../../support/tools.ts';
import {
  SCRIPTED,
  authorize,
  connect,
  connectedTool,
  db,
  expire,
  identity,
  lastToken,
  linkFor,
  login,
  oauthTool,
  outcome,
  refuse,
  rowsOf,
  run,
  scriptLogin,
  scriptedTool,
  statusOf,
  tenon,
} from '../../support/oauth-tools.ts';

describe('connecting', () => {
  test('a person goes from a saved setup page, through the provider, to a working tool', async () => {
    const tool = await createDraft(
      tenon.owner,
      oauthTool({ label: 'Example <b>', clientAuthentication: 'basic' }, { method: 'basic' }),
    );
    const { error } = await tool.tools.authoring.test({
      ...tool.target,
      expectedRevision: tool.expectedRevision,
    });
    expect(error).toMatchObject({
      code: 'CONNECTION_REQUIRED',
      details: { connection: { key: 'login', per: 'tenant', reconnect: false } },
    });
    const setup = await tool.tools.authoring.setupLink(tool.target);
    const { body } = await tenon.post(
      'setup-page/save',
      { approvePermissions: true },
      setup.url.split('#')[1],
    );
    expect(body.connectLinks).toMatchObject([{ key: 'login', status: 'missing' }]);

    await using browser = await launchBrowser([
      `--host-resolver-rules=MAP ${IDENTITY} 127.0.0.1:${identity.port}`,
    ]);
    const page = await browser.newPage({ ignoreHTTPSErrors: true });
    await page.goto(body.connectLinks[0].url);
    await page.getByRole('heading', { name: 'Connect Example <b>' }).waitFor();
    expect(page.url()).toBe(`${tenon.url}/connect`);
    await page.getByRole('button', { name: `Continue to ${IDENTITY}` }).click();
    await page.getByRole('heading', { name: 'Connected', exact: true }).waitFor();
    await page.goto(body.connectLinks[0].url);
    await page.getByText('has been used').waitFor();

    await testAndPublish(tool);
    expect([await outcome(tool), await statusOf(tool)]).toEqual(['ada', 'connected']);
    expect(await tablesHolding(db, lastToken())).toEqual([]);
  });

  test('a link survives a refusal, finishes only in its own browser, works once, and expires', async () => {
    const tool = await createDraft(tenon.owner, oauthTool());
    const link = await linkFor(tool);
    identity.account = null;
    expect(await connect(link)).toBe('#failed=access_denied');
    identity.account = 'ada';
    const [first, second] = [await authorize(link), await authorize(link)];
    expect((await fetch(first.callback, { redirect: 'manual' })).headers.get('location')).toContain(
      '#failed=other_browser',
    );
    expect(await statusOf(tool)).toBe('missing');
    expect([await first.finish(), await second.finish()]).toEqual(['#connected', '#failed=expired']);
    const late = await linkFor(tool);
    await expire('connectLinks', tool);
    await expect(connect(late)).rejects.toThrow('expired');
  });

  test("setup shows a provider's own redirect URI, and a code that comes back to another's is not redeemed", async () => {
    const tool = await createDraft(tenon.owner, oauthTool());
    const setup = await tool.tools.authoring.setupLink(tool.target);
    const { body } = await tenon.post('setup-page/read', {}, setup.url.split('#')[1]);
    expect(body.redirectUris).toEqual([`${tenon.url}/oauth/callback/${IDENTITY}`]);
    const [flow] = tool.draft.artifact.oauth;
    expect(redirectUri(tenon.services, { ...flow, tokenUrl: 'https://{shop}.example.test/token' })).toBe(
      `${tenon.url}/oauth/callback/_.example.test`,
    );

    const { callback, finish } = await authorize(await linkFor(tool));
    const before = identity.tokenRequests;
    expect(await finish(callback.replace(IDENTITY, 'other.example.test'))).toBe('#failed=other_provider');
    expect([identity.tokenRequests, await statusOf(tool)]).toEqual([before, 'missing']);
  });

  test('a code is redeemed once, though the browser reloads its way back', async () => {
    const tool = await createDraft(tenon.owner, oauthTool());
    const { finish } = await authorize(await linkFor(tool));
    const before = identity.tokenRequests;
    const endings = await Promise.all([finish(), finish()]);
    expect([identity.tokenRequests - before, endings.includes('#connected')]).toEqual([1, true]);

    scriptLogin((_request, response) => refuse(response, 503));
    const link = await linkFor(await createDraft(tenon.owner, oauthTool({}, { host: SCRIPTED })));
    const failing = await authorize(link);
    expect((await Promise.all([failing.finish(), failing.finish()])).sort()).toEqual([
      '#failed=provider',
      '#failed=repeated',
    ]);
    scriptLogin(() => ({ access_token: 'scripted-bob' }));
    expect(await connect(link)).toBe('#connected');
  });

  test('a flow that names its issuer takes no answer without it, not even an error', async () => {
    const issuer = `https://${IDENTITY}`;
    const link = await linkFor(await createDraft(tenon.owner, oauthTool({ issuer })));
    const before = identity.tokenRequests;
    for (const [account, iss] of [
      ['ada', `${issuer}/`],
      ['ada', undefined],
      [null, `${issuer}/other`],
    ]) {
      identity.account = account;
      const { callback, finish } = await authorize(link);
      const changed = new URL(callback);
      changed.searchParams.delete('iss');
      if (iss) changed.searchParams.set('iss', iss);
      expect(await finish(changed.href)).toBe('#failed=other_provider');
    }
    expect(identity.tokenRequests).toBe(before);
    identity.account = 'ada';
    expect(await connect(link)).toBe('#connected');
  });

  test('a token that needs proof of a key is not taken', async () => {
    const tool = await createDraft(tenon.owner, oauthTool({}, { host: SCRIPTED }));
    for (const type of ['DPoP', 'pop', 'mac']) {
      scriptLogin(() => ({ access_token: 'scripted-bob', token_type: type }));
      expect(await connect(linkFor(tool))).toBe('#failed=provider');
    }
  });

  test('a wrong client secret is named as such', async () => {
    const tool = await createDraft(tenon.owner, {
      ...oauthTool(),
      secrets: { clientSecret: 'mistyped secret' },
    });
    expect(await connect(linkFor(tool))).toBe('#failed=invalid_client');
  });

  test("a wrong client is named in GitHub's and Slack's words too", async () => {
    const tool = await createDraft(tenon.owner, oauthTool({}, { host: SCRIPTED }));
    for (const error of ['incorrect_client_credentials', 'bad_client_secret', 'invalid_client_id']) {
      scriptLogin(() => ({ error }));
      expect(await connect(linkFor(tool))).toBe('#failed=invalid_client');
    }
  });

  test("Slack's user token is found under authed_user", async () => {
    const tool = await scriptedTool({
      access_token: undefined,
      authed_user: { access_token: 'scripted-bob' },
    });
    expect(await outcome(tool)).toBe('bob');
  });

  test('a flow says how its provider wants scopes and token requests', async () => {
    await scriptedTool(
      {},
      {
        scopes: ['read', 'write'],
        scopeSeparator: ',',
        tokenParameters: { expiring: '1', code: 'not this' },
        bodyEncoding: 'json',
      },
    );
    const [consent, redemption] = login.requests;
    expect(consent.url.searchParams.get('scope')).toBe('read,write');
    expect(redemption.headers['content-type']).toBe('application/json');
    expect(JSON.parse(redemption.body)).toMatchObject({
      expiring: '1',
      code: '1',
      client_secret: CLIENT_SECRET,
    });
  });

  test.each([
    ['authorizationParameters', { scope: 'more than is shown' }],
    ['authorizationParameters', { response_mode: 'form_post' }],
    ['authorizationUrl', `https://${IDENTITY}/auth?scope=more`],
    ['revocationUrl', `https://${API}/revoke`],
    ['authorizationUrl', `https://${IDENTITY}/#/auth`],
    ['tokenUrl', `https://${IDENTITY}/token#part`],
    ['revocationUrl', `https://${IDENTITY}/revoke#part`],
  ])('%s may not be %j', async (name, value) => {
    const { tools } = await createDraft(tenon.owner, oauthTool());
    const { artifact } = oauthTool({ [name]: value });
    const { validation } = await tools.authoring.submit({ tenantId: 'acme', artifact });
    expect(validation.issues).toMatchObject([{ path: `artifact.oauth[0].${name}`, code: 'invalid_value' }]);
  });

  test("each user acts with their own account, and never with the tester's", async () => {
    const tool = await connectedTool(oauthTool({ per: 'user' }));
    const { users } = tool.tools.oauth;
    const of = (userId) => ({ ...tool.target, userId, key: 'login' });
    expect(await outcome(tool)).toBe('CREDENTIAL_UNAVAILABLE');
    expect((await run(tool, { userId: 'u1' })).error.details.connection).toEqual({
      key: 'login',
      per: 'user',
      reconnect: false,
    });
    for (const [userId, account] of [
      ['u1', 'bob'],
      ['u2', 'cy'],
    ]) {
      identity.account = account;
      await connect(users.connectLink(of(userId)));
    }
    const owners = () => Promise.all(['u1', 'u2', 'tester'].map((userId) => outcome(tool, { userId })));
    expect(await owners()).toEqual(['bob', 'cy', 'CONNECTION_REQUIRED']);
    await users.disconnect(of('u1'));
    expect(await owners()).toEqual(['CONNECTION_REQUIRED', 'cy', 'CONNECTION_REQUIRED']);
    expect(await users.status({ ...tool.target, userId: 'u2' })).toMatchObject([{ status: 'connected' }]);
  });

  test("an end user gets no link for the tenant's grant", async () => {
    const { tools, target } = await connectedTool();
    await expect(
      tools.oauth.users.connectLink({ ...target, userId: 'u1', key: 'login' }),
    ).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });

  test("tenants connect a shared tool through the account's one client, and leave nothing behind", async () => {
    const shared = await connectedTool({ ...oauthTool({}, { providedBy: 'account' }), tenantId: null });
    const tenants = ['north', 'south'].map((tenantId) => ({
      ...shared,
      target: { ...shared.target, tenantId },
    }));
    for (const tenant of tenants) {
      await shared.tools.connections.setup({ ...tenant.target, approvePermissions: true });
      expect(await outcome(tenant)).toBe('CONNECTION_REQUIRED');
      identity.account = tenant.target.tenantId;
      await connect(linkFor(tenant));
    }
    expect(await Promise.all(tenants.map((tenant) => outcome(tenant)))).toEqual(['north', 'south']);
    await shared.tools.connections.delete(tenants[0].target);
    await tenon.owner.tenants.delete({ tenantId: 'south' });
    expect(await rowsOf('oauthGrants', shared)).toMatchObject([{ tenantId: null }]);
    await shared.tools.authoring.delete(shared.target);
    expect(await rowsOf('oauthGrants', shared)).toEqual([]);
  });

  test('a draft that asks for more needs a new connection, while the published version goes on', async () => {
    const tool = await connectedTool();
    const { authoring } = tool.tools;
    const { artifact } = oauthTool({ scopes: ['openid', 'email'] });
    const { draft } = await authoring.submit({
      ...tool.target,
      artifact,
      expectedRevision: (await authoring.draft(tool.target)).revision,
    });
    await expect(linkFor(tool)).rejects.toMatchObject({ code: 'PERMISSION_REVIEW_REQUIRED' });
    await authoring.setup({ ...tool.target, expectedRevision: draft.revision, approvePermissions: true });
    expect([await statusOf(tool), await statusOf(tool, { published: true }), await outcome(tool)]).toEqual([
      'reconnect',
      'connected',
      'ada',
    ]);
  });
});

describe('disconnecting', () => {
  const revocationUrl = `https://${IDENTITY}/token/revocation`;
  const scripted = { revocationUrl: `https://${SCRIPTED}/revoke` };
  const disconnect = ({ tools, target }) => tools.oauth.disconnect({ ...target, key: 'login' });
  const revokedTokens = () => login.requests.flatMap(({ body }) => new URLSearchParams(body).getAll('token'));

  test.each([
    ['post', 'body'],
    ['basic', 'basic'],
  ])(
    'revokes the grant of a %s client at the provider, also while the tool is disabled',
    async (method, clientAuthentication) => {
      const tool = await connectedTool(oauthTool({ revocationUrl, clientAuthentication }, { method }));
      expect(await identity.ownerOf(lastToken())).toBe('ada');
      await tool.tools.authoring.disable(tool.target);
      expect(await disconnect(tool)).toEqual({ ok: true, revoked: true });
      expect([await identity.ownerOf(lastToken()), await statusOf(tool)]).toEqual([undefined, 'missing']);
      expect(await disconnect(tool)).toEqual({ ok: true, revoked: false });
    },
  );

  test("revokes only that user's grant, as deleting the user does", async () => {
    const shared = await connectedTool({
      ...oauthTool({ revocationUrl, per: 'user' }, { providedBy: 'account' }),
      tenantId: null,
    });
    const tool = { ...shared, target: { ...shared.target, tenantId: 'acme' } };
    const tokens = [lastToken()];
    await tool.tools.connections.setup({ ...tool.target, approvePermissions: true });
    const of = (userId) => ({ ...tool.target, userId, key: 'login' });
    for (const userId of ['bob', 'cy']) {
      identity.account = userId;
      await connect(tool.tools.oauth.users.connectLink(of(userId)));
      await run(tool, { userId });
      tokens.push(lastToken());
    }
    const owners = () => Promise.all(tokens.map(identity.ownerOf));
    await tool.tools.oauth.users.disconnect(of('bob'));
    expect(await owners()).toEqual(['ada', undefined, 'cy']);
    await tenon.owner.users.delete({ tenantId: 'acme', userId: 'cy' });
    expect(await owners()).toEqual(['ada', undefined, undefined]);
  });

  test('is part of deleting a connection, a tenant or an implementation, each for its own grants', async () => {
    const shared = await connectedTool({
      ...oauthTool({ revocationUrl, per: 'user' }, { providedBy: 'account' }),
      tenantId: null,
    });
    const { connections, authoring, oauth } = shared.tools;
    const tokens = [lastToken()];
    for (const tenantId of ['east', 'west', 'far']) {
      const target = { ...shared.target, tenantId };
      await connections.setup({ ...target, approvePermissions: true });
      identity.account = tenantId;
      await connect(oauth.users.connectLink({ ...target, userId: 'u1', key: 'login' }));
      await run({ ...shared, target }, { userId: 'u1' });
      tokens.push(lastToken());
    }
    identity.account = 'own';
    const own = await connectedTool({ ...oauthTool({ revocationUrl }), tenantId: 'west' });
    tokens.push(lastToken());
    const owners = async () => (await Promise.all(tokens.map(identity.ownerOf))).filter(Boolean);

    const stale = { ...shared.target, expectedRevision: 1000 };
    await expect(authoring.delete(stale)).rejects.toMatchObject({ code: 'REVISION_CONFLICT' });
    await connections.delete({ ...shared.target, tenantId: 'east' });
    expect(await owners()).toEqual(['ada', 'west', 'far', 'own']);
    await tenon.owner.tenants.delete({ tenantId: 'west' });
    expect(await owners()).toEqual(['ada', 'far']);
    expect(await tablesHolding(db, own.implementationId)).toEqual([]);
    await authoring.delete(shared.target);
    expect(await owners()).toEqual([]);
  });

  test('holds up no deletion, nor does a grant that cannot be read', async () => {
    scriptLogin(() => ({ access_token: 'scripted-first' }));
    const options = { ...oauthTool(scripted, { host: SCRIPTED }), tenantId: 'leaving' };
    const [tool, damaged] = [await connectedTool(options), await connectedTool(options)];
    await db
      .updateTable('oauthGrants')
      .set({ sealed: '1.damaged' })
      .where('implementationId', '=', damaged.implementationId)
      .execute();
    const asked = Promise.withResolvers();
    login.answer = (_request, response) => new Promise(() => asked.resolve(response));
    const deleting = tenon.owner.tenants.delete({ tenantId: 'leaving' });
    const response = await asked.promise;
    expect(await tablesHolding(db, tool.implementationId)).toEqual([]);
    refuse(response, 503);
    expect([await deleting, revokedTokens()]).toEqual([{ ok: true }, ['scripted-first']]);
  });

  test('sends a token to no revocation URL that has not been reviewed', async () => {
    const tool = await connectedTool();
    const { authoring } = tool.tools;
    const { draft } = await authoring.submit({
      ...tool.target,
      artifact: oauthTool({ revocationUrl }).artifact,
      expectedRevision: (await authoring.draft(tool.target)).revision,
    });
    const first = lastToken();
    expect(await disconnect(tool)).toEqual({ ok: true, revoked: false });
    await connect(linkFor(tool, { published: true }));
    await run(tool);
    await authoring.setup({ ...tool.target, expectedRevision: draft.revision, approvePermissions: true });
    expect(await disconnect(tool)).toEqual({ ok: true, revoked: true });
    expect(await Promise.all([first, lastToken()].map(identity.ownerOf))).toEqual(['ada', undefined]);
  });

  test('deletes the grant even if revoking it fails', async () => {
    const tool = await scriptedTool({}, scripted);
    const consent = login.answer;
    for (const fail of [
      (response) => refuse(response, 503),
      (response) => refuse(response, 200, { ok: false, error: 'invalid_auth' }),
      (response) => void response.destroy(),
    ]) {
      login.answer = consent;
      await connect(linkFor(tool));
      login.answer = (_request, response) => fail(response);
      expect([await disconnect(tool), await statusOf(tool)]).toEqual([
        { ok: true, revoked: false },
        'missing',
      ]);
    }
    expect(revokedTokens()).toEqual(Array(3).fill('scripted-first'));
  });

  test('during a refresh also revokes the token that the refresh brings', async () => {
    const tool = await scriptedTool({ refresh_token: 'first', expires_in: 3600 }, scripted);
    const reply = Promise.withResolvers();
    login.answer = ({ url }) => (url.pathname === '/token' ? reply.promise : {});
    await expire('oauthGrants', tool);
    const running = outcome(tool);
    await vi.waitUntil(() => login.requests.at(-1).body.includes('refresh_token'), { timeout: 20_000 });
    await disconnect(tool);
    reply.resolve({ access_token: 'scripted-second', refresh_token: 'second' });
    expect([await running, revokedTokens()]).toEqual(['CONNECTION_REQUIRED', ['first', 'second']]);
  });
});
