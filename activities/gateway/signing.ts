import { createHmac, hash } from 'node:crypto';
import { AwsV4Signer } from 'aws4fetch';
import type { HttpRequest } from '../../sdk/contracts/http-request.ts';
import { invalidRequest } from './failure.ts';
import { refusePlaceholder, type Filler } from './filler.ts';

/** A request as it goes on the wire, with its secrets in place. */
export interface WireRequest {
  method: string;
  url: URL;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: string | Buffer;
}

export function hmacSignature(hmac: NonNullable<HttpRequest['hmac']>, filler: Filler): string {
  refusePlaceholder(hmac.message, 'a message to sign');
  const signer = createHmac(
    hmac.hash === 'SHA-512' ? 'sha512' : 'sha256',
    filler.reveal(hmac.credential, ['signing']),
  );
  return filler.derived(signer.update(hmac.message).digest(hmac.encoding ?? 'hex'));
}

export function encodeBasic(username: string, password: string): string {
  if (username.includes(':')) throw invalidRequest('A Basic user name cannot hold a colon.');
  return Buffer.from(`${username}:${password}`).toString('base64');
}

/** The signature replaces the first, and proxies change the others. */
const UNSIGNED_HEADERS = ['authorization', 'user-agent', 'x-amzn-trace-id'];
/** These sign the path as it is sent. Other services encode it a second time. */
const S3_VARIANTS = ['s3express', 's3-outposts', 's3-object-lambda'];

/** Adds the headers of AWS Signature Version 4. */
export async function signForAws(
  wire: WireRequest,
  sigv4: NonNullable<HttpRequest['sigv4']>,
  filler: Filler,
): Promise<void> {
  const identify = (text: string): string => filler.text(text, String, ['signing', 'request']);
  // S3 and OpenSearch Serverless require it, and every service takes it.
  wire.headers['x-amz-content-sha256'] ??= hash('sha256', wire.body ?? '');
  const options = {
    ...sigv4,
    ...wire,
    // The library's own choice leaves out Content-Type, which AWS says must be signed.
    allHeaders: true,
    headers: Object.entries(wire.headers).filter(([name]) => !UNSIGNED_HEADERS.includes(name)),
    singleEncode: S3_VARIANTS.includes(sigv4.service),
    url: wire.url.href,
    body: wire.body as BodyInit | undefined,
    accessKeyId: sigv4.accessKeyId ? identify(sigv4.accessKeyId) : filler.reveal(undefined),
    secretAccessKey: filler.reveal(sigv4.secretAccessKey, ['signing']),
    sessionToken: sigv4.sessionToken && identify(sigv4.sessionToken),
  };
  try {
    const signed = await new AwsV4Signer(options).sign();
    wire.headers = { ...wire.headers, ...Object.fromEntries(signed.headers) };
    wire.url = signed.url;
  } catch {
    // The cause would quote the header that it refused.
    throw invalidRequest('The AWS credentials hold a character that a header cannot carry.');
  }
  filler.derived(/Signature=(\w+)/.exec(wire.headers.authorization ?? '')?.[1] ?? '');
}
