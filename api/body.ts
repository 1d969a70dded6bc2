import type { ServerResponse } from 'node:http';
import express, { type Request, type Response } from 'express';
import type { z } from 'zod';
import { TenonError } from '../sdk/contracts/error.ts';
import { JsonText, parseUntrustedJson, stringifyJson, type Json } from '../sdk/contracts/json.ts';
import { formatBytes, limits } from '../sdk/contracts/limits.ts';
import { describeIssues, toIssues } from '../sdk/contracts/values.ts';

/** Room for a run's largest input and the fields around it. */
const USUAL_MAX_BYTES = limits.inputBytes + 16 * 1024;

function tooLarge(maxBytes: number): TenonError {
  return new TenonError(
    'LIMIT_EXCEEDED',
    `This request's body is over the limit of ${formatBytes(maxBytes)}.`,
  );
}

function toRefusal(error: Error & { status?: number }, maxBytes: number): TenonError {
  if (error.status === 413) return tooLarge(maxBytes);
  return new TenonError(error.status === 415 ? 'UNSUPPORTED_MEDIA_TYPE' : 'INVALID_REQUEST', error.message);
}

export type BodyReader = (request: Request, response: Response) => Promise<Record<string, Json>>;

/** Reads a JSON object without losing digits. No body at all counts as `{}`. */
export function jsonBodyReader(maxBytes: number = USUAL_MAX_BYTES, mostValues?: number): BodyReader {
  const readText = express.text({ type: () => true, limit: maxBytes });
  return async (request, response) => {
    if (Number(request.headers['content-length']) > maxBytes) throw tooLarge(maxBytes);
    await new Promise<void>((resolve, reject) => {
      readText(request, response, (error) => (error ? reject(toRefusal(error, maxBytes)) : resolve()));
      // The parser reports a body that is too large only once all of it has come, which may be never.
      let received = 0;
      request.on('data', function count(chunk: Buffer) {
        if ((received += chunk.length) <= maxBytes) return;
        request.off('data', count);
        reject(tooLarge(maxBytes));
      });
    });
    if (!request.body) return {};
    if (!request.is('application/json')) {
      throw new TenonError('UNSUPPORTED_MEDIA_TYPE', 'Send the body as "Content-Type: application/json".');
    }
    const body = parseUntrustedJson(request.body, mostValues);
    if (typeof body === 'object' && body !== null && !Array.isArray(body)) return body;
    throw new TenonError('INVALID_REQUEST', 'The body must be a JSON object.');
  };
}

export function parseInput<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const issues = toIssues(parsed.error);
  throw new TenonError('INVALID_REQUEST', describeIssues(issues), { issues });
}

export function sendJson(response: ServerResponse, value: unknown, status = 200): void {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json; charset=utf-8');
  response.setHeader('cache-control', 'no-store');
  response.end(value instanceof JsonText ? value.text : stringifyJson(value));
}

/** Aborts when the caller goes away. */
export function abortOnClose(response: Response): AbortSignal {
  const gone = new AbortController();
  if (response.destroyed) gone.abort();
  else response.once('close', () => response.writableFinished || gone.abort());
  return gone.signal;
}
