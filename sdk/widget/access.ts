import type { Access, AuthorizationProvider, CheckAccess, Refusal } from './options.ts';

type Claims = Pick<Access, 'headers' | 'endUser'>;

async function readClaims(provider: AuthorizationProvider): Promise<Claims> {
  const [token, client, user] = await Promise.all([
    provider.getAccessToken(),
    provider.getClientIdentity?.(),
    provider.getUserIdentity?.(),
  ]);
  if (!token) throw new Error('Nobody is signed in.');
  const headers: Record<string, string> = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
  };
  if (client) headers[client.headerName] = client.headerValue;
  return {
    headers,
    endUser: user && { id: String(user.id), email: user.email?.trim().toLowerCase() || undefined },
  };
}

async function askTenon(url: string, agentId: string, claims: Claims): Promise<Access | Refusal> {
  const reply = await fetch(`${url}/api/agents/access`, {
    method: 'POST',
    headers: claims.headers,
    body: JSON.stringify({ agentId, endUser: claims.endUser }),
    credentials: 'omit',
  });
  if (reply.status >= 500 || reply.status === 429) throw new TypeError(`Tenon answered ${reply.status}.`);
  const answer = await reply.json();
  return answer.allowed ? { ...answer, ...claims } : { allowed: false, ...(answer.error ?? answer) };
}

export function createAccessCheck(
  url: string,
  agentId: string,
  provider: AuthorizationProvider,
): CheckAccess {
  let last: { claims: string; access: Access } | undefined;
  return async (isForced) => {
    try {
      const claims = await readClaims(provider);
      const text = JSON.stringify(claims);
      // Tenon checks every request anyway. This check only learns whose transcript to show.
      if (!isForced && last?.claims === text) return last.access;
      const access = await askTenon(url, agentId, claims);
      last = access.allowed ? { claims: text, access } : undefined;
      return access;
    } catch (error) {
      // `fetch` reports a network failure as a TypeError, which says nothing of who is signed in.
      const code = error instanceof TypeError ? 'UNAVAILABLE' : 'UNAUTHORIZED';
      return { allowed: false, code, message: String(error) };
    }
  };
}
