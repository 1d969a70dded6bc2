import { Webhook } from 'standardwebhooks';

/** Who an application call is made for. Tenon has verified the tenant and the user. */
export interface CallIdentity {
  tenantId: string;
  /** Absent when a server submitted the turn with no `end_user`. */
  user?: { id: string; email?: string };
  /** Store it with what the call changes. An approved repeat of a write whose outcome is unknown has the same one. */
  operationKey: string;
}

/** The protocol's body has no room for these. Their values are percent-encoded. */
const HEADERS = [
  'x-tenon-operation-key',
  'x-tenon-tenant-id',
  'x-tenon-user-id',
  'x-tenon-user-email',
] as const;

function signerOf(credential: string): Webhook {
  return new Webhook(credential, { format: 'raw' });
}

/** Standard Webhooks signs the message's id, so ending it with this extends the signature to the headers. */
async function digestOf(values: (string | null | undefined)[]): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(JSON.stringify(values)));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export async function signCall(
  credential: string,
  callId: string,
  { operationKey, tenantId, user }: CallIdentity,
  body: string,
): Promise<Record<string, string>> {
  const values = [operationKey, tenantId, user?.id, user?.email].map((value) =>
    value ? encodeURI(value) : null,
  );
  const [id, now] = [`${callId}_${await digestOf(values)}`, new Date()];
  return {
    ...Object.fromEntries(HEADERS.flatMap((name, index) => (values[index] ? [[name, values[index]]] : []))),
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': signerOf(credential).sign(id, now, body),
  };
}

/** Nothing, unless one of the credentials signed this body and these headers in the last five minutes. */
export async function verifyCall(
  credentials: string[],
  headers: Headers,
  body: string,
): Promise<CallIdentity | undefined> {
  const isSigner = (credential: string): boolean => {
    try {
      signerOf(credential).verify(body, Object.fromEntries(headers), { jsonParse: false });
      return true;
    } catch {
      return false;
    }
  };
  const values = HEADERS.map((name) => headers.get(name));
  if (!credentials.some(isSigner) || !headers.get('webhook-id')!.endsWith(await digestOf(values)))
    return undefined;
  const [operationKey, tenantId, id, email] = values.map((value) =>
    value ? decodeURIComponent(value) : undefined,
  );
  return { operationKey: operationKey!, tenantId: tenantId!, user: id ? { id, email } : undefined };
}
