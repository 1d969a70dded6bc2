import { once } from 'node:events';
import { createServer, IncomingMessage, ServerResponse, type ServerOptions } from 'node:http';
import express, { type Express } from 'express';
import type { Services } from '../activities/services.ts';
import { StartError } from '../infra/start-error.ts';
import { TenonError } from '../sdk/contracts/error.ts';
import { sendJson } from './body.ts';
import { callbackRoutes } from './callback-routes.ts';
import { allowCrossOrigin } from './cross-origin.ts';
import { answerErrors } from './errors.ts';
import { oauthRoutes } from './oauth-routes.ts';
import { mcpRoute } from './mcp/route.ts';
import { observeRequests } from './observe-requests.ts';
import { describeApi } from './openapi.ts';
import { operationRoutes } from './operation-routes.ts';
import { dashboardRoute, pageRoutes } from './pages.ts';
import { responseRoutes } from './responses/routes.ts';
import { acceptResponseSockets, isResponsesSocket } from './responses/websocket.ts';
import { widgetRoutes } from './widget-routes.ts';
import { signInRoutes } from './sign-in/routes.ts';
import { dropStalledClients, slowClientLimits } from './stalled-clients.ts';

const DRAIN_MS = 10_000;

function createApp(services: Services): Express {
  const app = express().disable('x-powered-by');
  let description: object | undefined;

  app.use((_request, response, next) => {
    response.setHeader('x-content-type-options', 'nosniff');
    next();
  });
  app.use(allowCrossOrigin);
  app.use(operationRoutes(services));
  app.all('/mcp', mcpRoute(services));
  app.use(callbackRoutes(services));
  app.use(responseRoutes(services));
  app.use(widgetRoutes());

  app.use(signInRoutes(services));
  app.use(oauthRoutes(services));
  app.use(pageRoutes());

  app.get('/healthz', (_request, response) => sendJson(response, { ok: true }));
  app.get('/readyz', async (_request, response) => {
    await services.prepared('select 1', []).catch(() => {
      throw new TenonError('UNAVAILABLE', 'The database cannot be reached.');
    });
    sendJson(response, { ok: true });
  });
  app.get('/openapi.json', (_request, response) =>
    sendJson(response, (description ??= describeApi(services.settings.TENON_PUBLIC_URL))),
  );

  app.use(dashboardRoute());
  app.use(() => {
    throw new TenonError(
      'NOT_FOUND',
      'There is nothing at this address. /openapi.json lists the operations.',
    );
  });
  return app.use(answerErrors(services.log));
}

/** Express would otherwise swap the prototype of each request and response, which slows all later use of them. */
function classesOf(app: Express): ServerOptions {
  class Request extends IncomingMessage {}
  class Response<Incoming extends IncomingMessage> extends ServerResponse<Incoming> {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request);
  app.response = Object.setPrototypeOf(Response.prototype, app.response);
  return { IncomingMessage: Request, ServerResponse: Response };
}

/** Listens. Disposing stops taking requests, and gives those in flight a moment to end. */
export async function startApi(services: Services): Promise<AsyncDisposable> {
  const { TENON_HOST, TENON_PORT } = services.settings;
  const app = createApp(services);
  // Longer than the 60 s for which common load balancers keep an idle connection.
  const server = createServer(
    {
      keepAliveTimeout: 65_000,
      ...slowClientLimits,
      ...classesOf(app),
      shouldUpgradeCallback: isResponsesSocket,
    },
    observeRequests(services.log, app),
  );
  const closeSockets = acceptResponseSockets(services, server);
  dropStalledClients(server);
  await once(server.listen(TENON_PORT, TENON_HOST), 'listening').catch((error: Error) => {
    throw new StartError(`Cannot listen on ${TENON_HOST}:${TENON_PORT} (${error.message}). Set TENON_PORT.`);
  });
  return {
    async [Symbol.asyncDispose]() {
      closeSockets();
      const closeIdle = setInterval(() => server.closeIdleConnections(), 50);
      const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await server[Symbol.asyncDispose]();
      clearInterval(closeIdle);
      clearTimeout(cutOff);
    },
  };
}
