import type { OAuthFlow } from '../../sdk/contracts/access.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import { approvedUrl, egressFor } from './destination.ts';
import { GatewayFailure, isSuccess } from './failure.ts';
import type { Grant } from './grant-store.ts';
import { clientOf, postAsClient } from './oauth-client.ts';
import type { TokenContext } from './token-exchange.ts';

/** Short, because whoever disconnects or deletes waits for it. */
const TIMEOUT_SECONDS = 5;

/** Asks the provider, once, to end a grant (RFC 7009). Answers whether it did. */
export async function revokeGrant(
  { services, connection, credentials }: TokenContext,
  flow: OAuthFlow,
  { accessToken, refreshToken }: Grant,
): Promise<boolean> {
  if (!flow.revocationUrl) return false;
  // A refresh token takes the grant's access tokens with it.
  const parameters = refreshToken
    ? { token: refreshToken, token_type_hint: 'refresh_token' }
    : { token: accessToken, token_type_hint: 'access_token' };
  let reason: string;
  try {
    const { response, body } = await postAsClient(
      egressFor(services, connection),
      clientOf(connection, credentials, flow),
      parameters,
      { url: approvedUrl(connection, flow.revocationUrl).href, timeoutSeconds: TIMEOUT_SECONDS },
    );
    // Slack refuses with status 200.
    if (isSuccess(response.status) && !valueAt(body, '/error')) return true;
    reason = `The provider refused, with HTTP ${response.status}.`;
  } catch (error) {
    if (!(error instanceof GatewayFailure)) throw error;
    reason = error.message;
  }
  const { implementationId } = connection;
  services.log.warn({ implementationId, flow: flow.key, reason }, 'an OAuth grant was not revoked');
  return false;
}
