import { once } from 'node:events';
import { createServer } from 'node:https';
import Provider from 'oidc-provider';
import { issueCertificate } from './certificates.ts';

export const IDENTITY = 'id.example.test';
export const CLIENT_SECRET = 'client+secret&with:odd/chars';

/** A real OpenID provider on loopback. It requires PKCE, rotates refresh tokens, and revokes a grant if one is reused. */
export async function startIdentityProvider(tenonUrl: string) {
  const provider = new Provider(`https://${IDENTITY}`, {
    clients: ['post', 'basic'].map((method) => ({
      client_id: `client-${method}`,
      client_secret: CLIENT_SECRET,
      token_endpoint_auth_method: `client_secret_${method}`,
      redirect_uris: [`${tenonUrl}/oauth/callback/${IDENTITY}`],
      grant_types: ['authorization_code', 'refresh_token', 'client_credentials'],
    })),
    features: {
      clientCredentials: { enabled: true },
      revocation: {
        enabled: true,
        allowedPolicy: (_context, client, token) => client.clientId === token.clientId,
      },
      devInteractions: { enabled: false },
    },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    pkce: { required: () => true },
    issueRefreshToken: () => true,
    expiresWithSession: () => false,
    rotateRefreshToken: true,
    ttl: {
      AccessToken: 3600,
      ClientCredentials: 3600,
      RefreshToken: 3600,
      IdToken: 3600,
      Grant: 3600,
      Session: 3600,
      Interaction: 3600,
    },
  });
  const serve = provider.callback();

  async function signIn(request, response) {
    const { params } = await provider.interactionDetails(request, response);
    const accountId = identity.account;
    if (!accountId) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const server = createServer(await issueCertificate([IDENTITY]), (request, response) => {
    if (request.url === '/token') identity.tokenRequests++;
    return request.url!.startsWith('/interaction/') ? signIn(request, response) : serve(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const identity = {
    port,
    routes: `${IDENTITY}=127.0.0.1:${port}`,
    /** Who signs in next. Null declines. */
    account: 'ada' as string | null,
    tokenRequests: 0,
    /** The account or client that a live access token belongs to. */
    async ownerOf(token: string) {
      return (
        (await provider.AccessToken.find(token))?.accountId ??
        (await provider.ClientCredentials.find(token))?.clientId
      );
    },
    async revokeToken(token: string) {
      await (
        (await provider.AccessToken.find(token)) ?? (await provider.ClientCredentials.find(token))
      ).destroy();
    },
    async revokeGrant(token: string) {
      const { grantId } = await provider.AccessToken.find(token);
      await provider.AccessToken.revokeByGrantId(grantId);
      await (await provider.Grant.find(grantId)).destroy();
    },
    async close() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
  return identity;
}
