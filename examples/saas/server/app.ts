import { join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import { createToolHandler, type Tenon } from '@tenon/sdk';
import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { AGENT_ID, EXTENSION, statuses, type Session } from '../model.ts';
import { tools } from './agent-tools.ts';
import { searchInvoices } from './invoices.ts';
import { signIn, type SignedIn } from './sign-in.ts';

export const PAGES = join(import.meta.dirname, '../dist');

function createApi(tenon: Tenon, sample: Session['sample']): Hono<SignedIn> {
  const api = new Hono<SignedIn>().route('/', signIn);

  api.get('/session', async (context) => {
    const { configured } = await tenon.request('authoring/provider-status', {});
    return context.json({
      user: context.var.user,
      tenonUrl: tenon.url,
      hasModel: configured,
      sample,
    } satisfies Session);
  });

  api.get('/invoices', (context) => {
    const { customer, status, minimum } = context.req.query();
    const filters = {
      customer,
      status: statuses.find((known) => known === status),
      minimum: Number(minimum) || null,
    };
    return context.json(searchInvoices(context.var.user.tenantId, filters));
  });

  // The account's key stays here. A browser gets only short-lived tokens, for the user of its own session.
  api.post('/agent-token', async (context) => {
    const { id, email, tenantId } = context.var.user;
    return context.json(await tenon.userToken({ agentId: AGENT_ID, tenantId, endUser: { id, email } }));
  });

  api.post('/builder-token', async (context) => {
    const { tenantId } = context.var.user;
    return context.json(await tenon.use(EXTENSION).builderToken({ tenantId }));
  });
  return api;
}

export function createApp(tenon: Tenon, credential: string, sample: Session['sample']): Hono {
  const handleTool = createToolHandler({ tools, credential });
  const allowed = ["'self'", tenon.url];
  return new Hono()
    .use(
      secureHeaders({
        contentSecurityPolicy: { defaultSrc: ["'self'"], scriptSrc: allowed, connectSrc: allowed },
        // The builder opens Tenon's setup page in a window, and watches it.
        crossOriginOpenerPolicy: 'same-origin-allow-popups',
      }),
    )
    .post('/agent-tools', (context) => handleTool(context.req.raw))
    .route('/api', createApi(tenon, sample))
    .get('/assets/*', serveStatic({ root: PAGES }))
    .on('GET', ['/', '/tools'], serveStatic({ root: PAGES, path: 'index.html' }));
}
