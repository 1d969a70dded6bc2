import { randomUUID } from 'node:crypto';
import type { IncomingMessage, RequestListener } from 'node:http';
import type { Level, Logger } from 'pino';
import { logFields, type LogFields } from '../infra/log.ts';
import { currentTraceparent, observe, traceIdOf, type Step } from '../infra/telemetry/observe.ts';
import { operations } from '../sdk/contracts/operations.ts';

const operationPaths = new Set(Object.keys(operations).map((name) => `/api/${name}`));

/** What logs customarily give as the status of a request whose client left before any answer. */
const CLIENT_LEFT = 499;

/** A flood that is being turned away must not become a flood of lines. */
function levelOf({ status = 0, errorCode }: LogFields): Level {
  if (!errorCode || errorCode === 'RATE_LIMITED' || errorCode === 'UNAUTHORIZED') return 'debug';
  return status >= 500 ? 'warn' : 'info';
}

/** Serves one request, or one message of a WebSocket, under ids of its own. `serve` never rejects. */
export function asRequest(
  log: Logger,
  { headers, method }: IncomingMessage,
  serve: (fields: LogFields) => Promise<void>,
): Promise<unknown> {
  const step: Step = { kind: 'request', method, parent: headers.traceparent?.toString() };
  const started = performance.now();
  async function work(): Promise<LogFields> {
    const requestId = randomUUID();
    const traceId = traceIdOf(currentTraceparent() ?? step.parent) ?? requestId.replaceAll('-', '');
    const fields: LogFields = { requestId, traceId, method };
    await logFields.run(fields, serve, fields);
    const level = levelOf(fields);
    if (log.isLevelEnabled(level))
      log[level]({ ...fields, durationMs: Math.round(performance.now() - started) }, 'a request ended');
    return fields;
  }
  return observe(step, work, (fields) => fields);
}

/** A path can hold anything, so only an operation's name or a pattern of the router's is told. */
function routeOf(request: IncomingMessage & { route?: { path: unknown } }): string | undefined {
  const path = request.url!.split('?', 1)[0]!;
  if (operationPaths.has(path)) return path;
  return [request.route?.path].flat().find((pattern) => typeof pattern === 'string');
}

/** Gives each request its ids, its log line, its span and its place in the metrics. */
export function observeRequests(log: Logger, listener: RequestListener): RequestListener {
  return (request, response) =>
    void asRequest(log, request, (fields) => {
      response.setHeader('x-request-id', fields.requestId!).setHeader('x-trace-id', fields.traceId!);
      return new Promise((resolve) => {
        response.on('close', () => {
          fields.route = routeOf(request);
          fields.status = response.headersSent ? response.statusCode : CLIENT_LEFT;
          resolve();
        });
        listener(request, response);
      });
    });
}
