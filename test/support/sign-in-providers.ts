import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import express from 'express';
import { UnsecuredJWT } from 'jose';
import type { Page } from 'playwright-core';

const HOSTS = ['accounts.google.com', 'oauth2.googleapis.com', 'github.com', 'api.github.com'];
const [clientId, clientSecret] = ['tenon-client', 'tenon-client-secret'];

/**
 * Google's and GitHub's sign-in, played on loopback. Their addresses are fixed in better-auth,
 * so this process's `fetch`, and each page given to `serve`, turn to the local server for them.
 */
export async function startSignInProviders() {
  const grants = new Map<string, Record<string, string>>();
  const app = express().use(express.urlencoded());
  app.get(['/o/oauth2/v2/auth', '/login/oauth/authorize'], ({ query }, response) => {
    const code = randomUUID();
    grants.set(code, query);
    response.redirect(`${query.redirect_uri}?${new URLSearchParams({ code, state: query.state })}`);
  });
  app.post(['/token', '/login/oauth/access_token'], ({ body }, response) => {
    const grant = grants.get(body.code);
    grants.delete(body.code);
    const isValid =
      grant?.redirect_uri === body.redirect_uri &&
      body.client_secret === clientSecret &&
      grant?.code_challenge === hash('sha256', body.code_verifier, 'base64url');
    if (!isValid) return response.status(400).json({ error: 'invalid_grant' });
    const { email, verified } = providers.person;
    const idToken = new UnsecuredJWT({
      sub: email,
      email,
      email_verified: verified,
      name: email,
      aud: clientId,
    }).encode();
    return response.json({ access_token: randomUUID(), token_type: 'bearer', id_token: idToken });
  });
  app.get('/user', (_request, response) =>
    response.json({ id: providers.person.email, login: 'octo', email: null }),
  );
  app.get('/user/emails', (_request, response) => response.json([{ ...providers.person, primary: true }]));
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');

  const local = ({ pathname, search }: URL) =>
    `http://127.0.0.1:${server.address().port}${pathname}${search}`;
  const { fetch } = globalThis;
  globalThis.fetch = (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    return fetch(HOSTS.includes(url.hostname) ? local(url) : input, init);
  };

  const providers = {
    /** Who is signed in at both. */
    person: { email: '', verified: true },
    settings: {
      TENON_GOOGLE_CLIENT_ID: clientId,
      TENON_GOOGLE_CLIENT_SECRET: clientSecret,
      TENON_GITHUB_CLIENT_ID: clientId,
      TENON_GITHUB_CLIENT_SECRET: clientSecret,
    },
    serve: (page: Page) =>
      page.route(
        (url) => HOSTS.includes(url.hostname),
        (route) =>
          route.fulfill({ status: 302, headers: { location: local(new URL(route.request().url())) } }),
      ),
    stop() {
      globalThis.fetch = fetch;
      server.close().closeAllConnections();
    },
  };
  return providers;
}
