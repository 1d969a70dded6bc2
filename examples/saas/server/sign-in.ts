// Stands for your own sign-in. It asks for no password, so the example listens only on loopback.
import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import type { User } from '../model.ts';

export const users: User[] = [
  { id: 'ada', name: 'Ada', email: 'ada@acme.test', tenantId: 'acme', company: 'Acme' },
  { id: 'grace', name: 'Grace', email: 'grace@globex.test', tenantId: 'globex', company: 'Globex' },
];

const COOKIE = 'tally_session';
const sessions = new Map<string, User>();

export type SignedIn = { Variables: { user: User } };

/** Routes that are added after these see only signed-in users. */
export const signIn = new Hono<SignedIn>()
  .get('/users', (context) => context.json(users))
  .post('/sign-in/:userId', (context) => {
    const user = users.find(({ id }) => id === context.req.param('userId'));
    if (!user) return context.notFound();
    const session = randomUUID();
    sessions.set(session, user);
    setCookie(context, COOKIE, session, { httpOnly: true, sameSite: 'Lax' });
    return context.json({});
  })
  .post('/sign-out', (context) => {
    sessions.delete(deleteCookie(context, COOKIE) ?? '');
    return context.json({});
  })
  .use(async (context, next) => {
    const user = sessions.get(getCookie(context, COOKIE) ?? '');
    if (!user) return context.json({ message: 'Sign in first.' }, 401);
    context.set('user', user);
    return next();
  });
