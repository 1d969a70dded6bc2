import type { Request, RequestHandler, Response } from 'express';
import { requireRole, type Caller } from '../activities/accounts/caller.ts';
import type { Services } from '../activities/services.ts';
import { TenonError } from '../sdk/contracts/error.ts';
import type { Json } from '../sdk/contracts/json.ts';
import type { Operation } from '../sdk/contracts/operation.ts';
import { operations, type OperationName } from '../sdk/contracts/operations.ts';
import { authenticate } from './authenticate.ts';
import { abortOnClose, jsonBodyReader, parseInput, sendJson } from './body.ts';
import { refuseKeyInPage } from './cross-origin.ts';
import type { Handler, RequestContext } from './handlers.ts';
import { handlers } from './operations/index.ts';

/** The operations that `TENON_RATE_LIMIT` counts. */
const RUNS = new Set(['run', 'test', 'test-connection']);

/** Holds a caller to its own tenant and extension, whatever the operation. */
function bindToCaller(operation: Operation, caller: Caller, body: Record<string, Json>): void {
  const bound = { tenantId: caller.tenantId, extensionKey: caller.scope.extensionKey };
  for (const [field, value] of Object.entries(bound)) {
    if (!value || !(field in operation.input.shape)) continue;
    body[field] ??= value;
    if (body[field] !== value) throw new TenonError('FORBIDDEN', `This key is bound to another ${field}.`);
  }
}

/** A class, because V8 keeps a literal's getter, and so the whole request, until a full collection. */
class Context implements RequestContext {
  readonly header: RequestContext['header'];
  readonly #response: Response;

  constructor(request: Request, response: Response) {
    this.header = (name) => request.get(name);
    this.#response = response;
  }

  get signal(): AbortSignal {
    return abortOnClose(this.#response);
  }
}

function route(services: Services, name: OperationName): RequestHandler {
  const operation: Operation = operations[name];
  const handler = handlers[name] as Handler<OperationName>;
  const readBody = jsonBodyReader(operation.maxBytes);
  return async (request, response) => {
    if (request.method !== 'POST') {
      response.setHeader('allow', 'POST');
      throw new TenonError('METHOD_NOT_ALLOWED', 'Operations take POST.');
    }
    // Before the body, so that a stranger cannot make Tenon read a large one.
    const caller = await authenticate(services, request);
    requireRole(caller, operation.role);
    // A backend that relays its widget's conversations may pass the page's Origin on.
    if (operation.role !== 'converse') refuseKeyInPage(caller, request, services.settings.TENON_PUBLIC_URL);
    const body = await readBody(request, response);
    bindToCaller(operation, caller, body);
    const input = parseInput(operation.input, body) as never;
    if (RUNS.has(name))
      await services.limiter.countRun(caller, (body.tenantId as string | undefined) ?? null);
    sendJson(response, await handler(services, caller, input, new Context(request, response)));
  };
}

/** Serves the table of operations. */
export function operationRoutes(services: Services): RequestHandler {
  const names = Object.keys(operations) as OperationName[];
  const routes = new Map(names.map((name) => [`/api/${name}`, route(services, name)]));
  return (request, response, next) => {
    const serve = routes.get(request.path);
    return serve ? serve(request, response, next) : next();
  };
}
