import { afterAll, expect, test } from 'vitest';
import { ownerLink } from '../../activities/members/invitations.ts';
import { tablesHolding } from '../support/database-text.ts';
import { startMailbox } from '../support/mailbox.ts';
import { startTenon } from '../support/stack.ts';

const mailbox = await startMailbox();
const tenon = await startTenon(
  { TENON_SMTP_URL: mailbox.url, TENON_MODEL: 'openai:model', OPENAI_BASE_URL: 'http://127.0.0.1:9' },
  ['api'],
);
afterAll(async () => {
  await tenon.stop();
  await mailbox.stop();
});

const password = 'a long enough password';

/** Keeps cookies and sends `Origin`, as a browser on the dashboard does. */
function visitor() {
  const cookies = new Map<string, string>();
  async function send(path: string, body?: object, headers = {}) {
    const reply = await fetch(tenon.url + path, {
      method: body ? 'POST' : 'GET',
      redirect: 'manual',
      headers: {
        origin: tenon.url,
        'content-type': 'application/json',
        cookie: [...cookies.values()].join('; '),
        ...headers,
      },
      body: body && JSON.stringify(body),
    });
    for (const cookie of reply.headers.getSetCookie())
      cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    return { status: reply.status, headers: reply.headers, body: await reply.json().catch(() => null) };
  }
  return {
    send,
    state: async () => (await send('/auth/state')).body,
    open: (link: string) => send('/auth/invitation/open', { token: new URL(link).hash.slice(1) }),
    signUp: (email: string) => send('/auth/sign-up/email', { email, password, name: email.split('@')[0] }),
    accept: () => send('/auth/invitation/accept', {}),
    call: (
      name: string,
      body = {},
      { accountId = tenon.accountId, ...headers }: Record<string, string> = {},
    ) => send(`/api/${name}`, body, { authorization: `Bearer session:${accountId}`, ...headers }),
  };
}

async function join(link: string, email: string) {
  const person = visitor();
  await person.open(link);
  expect((await person.signUp(email)).status).toBe(200);
  expect((await person.accept()).status).toBe(200);
  return person;
}

async function member(email: string, role: string) {
  expect((await tenon.post('members/invite', { email, role })).body).toMatchObject({ email, url: null });
  return join(await mailbox.takeLink(email), email);
}

const firstLinks = [
  await ownerLink(tenon.services, tenon.accountId),
  await ownerLink(tenon.services, tenon.accountId),
];
const owner = await join(firstLinks[0], 'olga@example.test');

test("the first start's link makes one owner, and then no link is left", async () => {
  expect(await owner.state()).toMatchObject({
    hasOwner: true,
    accounts: [{ id: tenon.accountId, role: 'owner', operates: true }],
  });
  expect(await ownerLink(tenon.services, tenon.accountId)).toBeUndefined();
  for (const link of firstLinks) {
    const late = visitor();
    await late.open(link);
    expect((await late.signUp('late@example.test')).status).toBe(403);
  }
});

test('a stranger can neither sign up, get a link by email, nor call an operation', async () => {
  const stranger = visitor();
  expect((await stranger.signUp('stranger@example.test')).body.code).toBe('not_invited');
  expect((await stranger.send('/auth/sign-in/magic-link', { email: 'stranger@example.test' })).status).toBe(
    200,
  );
  expect((await stranger.call('tenants/list')).status).toBe(401);
  await stranger.send('/auth/sign-in/magic-link', { email: 'olga@example.test' });
  await mailbox.takeLink('olga@example.test');
  expect(mailbox.messages).toEqual([]);
});

test('an invitation holds only for its address, once, and until it is withdrawn', async () => {
  await owner.call('members/invite', { email: ' Ines@Example.test ', role: 'admin' });
  const link = await mailbox.takeLink('ines@example.test');
  const other = visitor();
  await other.open(link);
  expect((await other.signUp('other@example.test')).status).toBe(403);
  await owner.open(link);
  expect((await owner.accept()).status).toBe(403);

  const ines = await join(link, 'ines@example.test');
  await ines.open(link);
  expect((await ines.accept()).status).toBe(403);

  const { body } = await owner.call('members/invite', { email: 'gone@example.test', role: 'viewer' });
  await owner.call('members/remove', { id: body.id });
  await other.open(await mailbox.takeLink('gone@example.test'));
  expect((await other.signUp('gone@example.test')).status).toBe(403);
});

test('an invitation that cannot be mailed gives its link to the inviter', async () => {
  const { body } = await owner.call('members/invite', { email: 'bounces@example.test', role: 'viewer' });
  const person = await join(body.url, 'bounces@example.test');
  expect((await person.send('/auth/get-session')).body.user.emailVerified).toBe(false);
});

test('a session works only from the dashboard itself', async () => {
  expect((await owner.call('tenants/list')).status).toBe(200);
  for (const origin of ['https://elsewhere.test', 'http://127.0.0.1:1', 'null', '']) {
    expect((await owner.call('tenants/list', {}, { origin })).status).toBe(403);
    expect((await owner.send('/auth/update-user', { name: 'Changed' }, { origin })).status).toBe(403);
  }
  expect((await owner.send('/api/tenants/list', {})).status).toBe(401);
});

test('a role limits a member, and a change or a removal holds at once', async () => {
  const vera = await member('vera@example.test', 'viewer');
  const { id } = (await vera.state()).person;
  expect((await vera.call('tenants/list')).status).toBe(200);
  expect((await vera.call('define', { key: 'tools' })).status).toBe(403);

  await owner.call('members/set-role', { id, role: 'admin' });
  expect((await vera.call('define', { key: 'tools' })).status).toBe(200);
  expect((await vera.call('issue-key', { role: 'account' })).status).toBe(403);
  expect((await vera.call('members/set-role', { id, role: 'owner' })).status).toBe(403);

  await owner.call('members/remove', { id });
  expect((await vera.call('tenants/list')).status).toBe(403);
});

test('an account keeps its last owner', async () => {
  const { id } = (await owner.state()).person;
  expect((await owner.call('members/set-role', { id, role: 'admin' })).status).toBe(409);
  expect((await owner.call('members/remove', { id })).status).toBe(409);
});

test("a later account is apart, and its plan decides about the platform's model and the product", async () => {
  const { id: accountId } = (
    await owner.call('accounts/create', { name: 'Second', ownerEmail: 'sam@example.test' })
  ).body;
  const sam = await join(await mailbox.takeLink('sam@example.test'), 'sam@example.test');
  const call = (name: string, body = {}) => sam.call(name, body, { accountId });
  expect((await sam.call('tenants/list')).status).toBe(403);
  expect((await call('accounts/list')).body).toMatchObject([{ id: accountId }]);
  expect(
    (await call('accounts/set-plan', { id: accountId, plan: 'platform-model', active: true })).status,
  ).toBe(403);
  expect((await call('accounts/create', { name: 'Third', ownerEmail: 'sam@example.test' })).status).toBe(403);
  expect((await call('authoring/provider-status')).body.configured).toBe(false);

  await owner.call('accounts/set-plan', { id: accountId, plan: 'platform-model', active: true });
  expect((await call('authoring/provider-status')).body.source).toBe('platform');

  const { token } = (await call('issue-key', { role: 'account' })).body;
  await owner.call('accounts/set-plan', { id: accountId, plan: 'platform-model', active: false });
  for (const reply of [await call('tenants/list'), await tenon.post('tenants/list', {}, token)]) {
    expect(reply).toMatchObject({ status: 403, body: { error: { code: 'PRODUCT_INACTIVE' } } });
  }
  expect(
    (await owner.call('accounts/set-plan', { id: tenon.accountId, plan: 'own-model', active: false })).status,
  ).toBe(409);
});

test('a new password ends the old sessions, and no link or password is stored as it is', async () => {
  const rita = await member('rita@example.test', 'support');
  const elsewhere = visitor();
  await elsewhere.send('/auth/request-password-reset', { email: 'rita@example.test' });
  const token = new URL(await mailbox.takeLink('rita@example.test')).hash.slice(1);
  for (const secret of [token, password]) expect(await tablesHolding(tenon.services.db, secret)).toEqual([]);

  expect(
    (await elsewhere.send('/auth/reset-password', { token, newPassword: 'another long password' })).status,
  ).toBe(200);
  expect((await rita.call('tenants/list')).status).toBe(401);
  expect(
    (
      await elsewhere.send('/auth/sign-in/email', {
        email: 'rita@example.test',
        password: 'another long password',
      })
    ).status,
  ).toBe(200);

  for (const currentPassword of ['mistyped', 'another long password'])
    await elsewhere.send('/auth/change-password', { currentPassword, newPassword: 'a third long password' });
  const { items } = await tenon.owner.request('reports/audit', { search: 'password' });
  expect(items).toMatchObject(
    ['changed', 'reset'].map((verb) => ({
      action: `password.${verb}`,
      actor: { name: 'rita@example.test' },
    })),
  );
});

test('repeated wrong passwords are slowed down, whatever address the request claims', async () => {
  const attempt = (index: number) =>
    visitor().send(
      '/auth/sign-in/email',
      { email: 'olga@example.test', password: 'mistyped' },
      { 'x-forwarded-for': `192.0.2.${index}` },
    );
  const replies = await Promise.all(Array.from({ length: 12 }, (_, index) => attempt(index)));
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([401, 429]));
});
