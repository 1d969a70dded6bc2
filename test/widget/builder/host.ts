import { once } from 'node:events';
import express from 'express';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { builderOn } from '../../support/builder.ts';
import { openPage } from '../../support/pages.ts';
import type { TestTenon } from '../../support/stack.ts';

const scriptFor = (baseUrl: string) => `
  import { mountToolBuilder } from '${baseUrl}/widget/v1/builder.js';
  window.changes = [];
  window.mount = (options) => mountToolBuilder({
    baseUrl: '${baseUrl}',
    container: '#tools',
    getToken: async () => (await (await fetch('/token' + location.search)).json()).token,
    onChange: ({ type }) => changes.push(type),
    ...options,
  });
  window.mounted = mount();`;

const styles = `
  :root { color-scheme: light dark; }
  body { margin: 0; font-family: Inter, system-ui, sans-serif; background: light-dark(#fafafa, #101012); }
  main { max-width: 960px; margin: 0 auto; padding: 16px 16px 40px; }
  button { display: none !important; }`;

/** A SaaS on an origin of its own, whose policy allows nothing but Tenon's scripts and API. */
export async function startHost(tenon: TestTenon, browser: Browser) {
  const policy = `default-src 'none'; style-src 'self'; script-src 'self' ${tenon.url}; connect-src 'self' ${tenon.url}; require-trusted-types-for 'script'`;
  const tokens: { id: string; tenantId: string }[] = [];
  const server = express()
    .get('/', (_request, response) =>
      response.set('content-security-policy', policy).send(`<!doctype html>
        <html lang="en"><title>Host</title><meta name="viewport" content="width=device-width"><link rel="stylesheet" href="/host.css">
        <main><h1>Custom tools</h1><div id="tools"></div></main>
        <script type="module" src="/host.js"></script>`),
    )
    .get('/host.js', (_request, response) => response.type('js').send(scriptFor(tenon.url)))
    .get('/host.css', (_request, response) => response.type('css').send(styles))
    .get('/token', async ({ query: { tenantId, extensionKey } }, response) => {
      const minted = await tenon.owner.use(extensionKey).builderToken({ tenantId });
      tokens.push({ id: minted.id, tenantId });
      response.json(minted);
    })
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    tokens,
    async visit(
      tenantId: string,
      { extensionKey = 'tools', ...options }: BrowserContextOptions & { extensionKey?: string } = {},
    ) {
      const { page, faults } = await openPage(browser, options);
      onTestFinished(() => page.context().close());
      await page.goto(
        `http://127.0.0.1:${server.address().port}/?${new URLSearchParams({ tenantId, extensionKey })}`,
      );
      return { page, faults, builder: builderOn(page), changes: () => page.evaluate('changes') };
    },
    async close() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
