import { Router } from 'express';
import { acceptCallback, authenticateCallback } from '../activities/applications/callbacks.ts';
import { CALLBACK_PATH } from '../activities/applications/request.ts';
import type { Services } from '../activities/services.ts';
import { applicationLimits, callbackRequest } from '../sdk/contracts/application.ts';
import { bearerToken } from './authenticate.ts';
import { jsonBodyReader, parseInput, sendJson } from './body.ts';

/** Where an application reports on a call. Any API process takes it. */
export function callbackRoutes(services: Services): Router {
  const readBody = jsonBodyReader(applicationLimits.replyBytes);
  return Router().post(CALLBACK_PATH, async (request, response) => {
    const call = await authenticateCallback(
      services,
      request.headers.authorization ? bearerToken(request) : '',
    );
    const event = parseInput(callbackRequest, await readBody(request, response));
    sendJson(response, await acceptCallback(services, call, event));
  });
}
