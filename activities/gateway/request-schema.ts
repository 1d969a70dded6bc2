import { z } from 'zod';
import { credentialBinding } from '../../sdk/contracts/access.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { HttpRequest } from '../../sdk/contracts/http-request.ts';
import { parseUntrustedJson } from '../../sdk/contracts/json.ts';
import { formatBytes, limits } from '../../sdk/contracts/limits.ts';
import { describeIssues, json, pointer, toIssues } from '../../sdk/contracts/values.ts';
import { invalidRequest } from './failure.ts';

const MAX_REQUEST_BYTES = limits.responseBytes;

const parameters = z.record(z.string(), json).optional();
const style = z.strictObject({
  style: z
    .enum([
      'simple',
      'label',
      'matrix',
      'segments',
      'form',
      'spaceDelimited',
      'pipeDelimited',
      'tabDelimited',
      'deepObject',
      'json',
    ])
    .optional(),
  explode: z.boolean().optional(),
});
/** An unset field reads as `undefined` in tool code. That is an unavailable credential, not a malformed request. */
const reference = z.string().default('');
const placement = z
  .strictObject({
    credential: reference,
    header: z.string().min(1).optional(),
    query: z.string().min(1).optional(),
    prefix: z.string().optional(),
  })
  .refine(({ header, query }) => !header !== !query, 'Give exactly one of header and query');

const httpRequest: z.ZodType<HttpRequest> = z.strictObject({
  url: z.string().max(65_536),
  method: z
    .string()
    .toUpperCase()
    .pipe(z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']))
    .optional(),
  path: parameters,
  query: parameters,
  headers: parameters,
  cookies: parameters,
  styles: z
    .partialRecord(z.enum(['path', 'query', 'headers', 'cookies', 'body']), z.record(z.string(), style))
    .optional(),
  body: json.optional(),
  bodyEncoding: z.enum(['json', 'form', 'multipart', 'text', 'base64']).optional(),
  responseType: z.enum(['json', 'text', 'base64', 'auto']).optional(),
  fullResponse: z.boolean().optional(),
  auth: placement.optional(),
  credentials: z
    .array(credentialBinding.extend({ credential: reference }))
    .max(100)
    .optional(),
  basic: z.strictObject({ username: z.string(), password: z.string().optional() }).optional(),
  hmac: placement
    .safeExtend({
      message: z.string(),
      hash: z.enum(['SHA-256', 'SHA-512']).optional(),
      encoding: z.enum(['hex', 'base64']).optional(),
    })
    .optional(),
  sigv4: z
    .strictObject({
      accessKeyId: reference,
      secretAccessKey: reference,
      sessionToken: z.string().optional(),
      region: z.string().regex(/^[\w-]+$/),
      service: z.string().regex(/^[\w.-]+$/),
    })
    .optional(),
  sensitiveResponseFields: z.array(pointer).max(20).optional(),
});

export function parseRequest(requestJson: string): HttpRequest {
  if (Buffer.byteLength(requestJson) > MAX_REQUEST_BYTES) {
    throw invalidRequest(`The request is larger than the limit of ${formatBytes(MAX_REQUEST_BYTES)}.`);
  }
  try {
    return httpRequest.parse(parseUntrustedJson(requestJson));
  } catch (error) {
    if (error instanceof TenonError) throw invalidRequest(error.message);
    if (!(error instanceof z.ZodError)) throw error;
    throw invalidRequest(`ctx.http.request takes { url, method, … }. ${describeIssues(toIssues(error))}`);
  }
}
