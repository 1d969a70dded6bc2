import type { z } from 'zod';
import { accountOperations } from './operations/accounts.ts';
import { agentOperations } from './operations/agents.ts';
import { conversationOperations } from './operations/conversations.ts';
import { memberOperations } from './operations/members.ts';
import { oauthOperations } from './operations/oauth.ts';
import { modelOperations } from './operations/models.ts';
import { applicationOperations } from './operations/applications.ts';
import { authoringOperations } from './operations/authoring.ts';
import { dataOperations } from './operations/data.ts';
import { implementationOperations } from './operations/implementations.ts';
import { openapiOperations } from './operations/openapi.ts';
import { reportOperations } from './operations/reports.ts';
import { supportOperations } from './operations/support.ts';
import { webhookOperations } from './operations/webhooks.ts';

/** Every `POST /api/<name>`. This table drives the routes, the SDK's types and `/openapi.json`. */
export const operations = {
  ...accountOperations,
  ...applicationOperations,
  ...authoringOperations,
  ...openapiOperations,
  ...implementationOperations,
  ...agentOperations,
  ...conversationOperations,
  ...memberOperations,
  ...modelOperations,
  ...reportOperations,
  ...supportOperations,
  ...oauthOperations,
  ...webhookOperations,
  ...dataOperations,
};

export type OperationName = keyof typeof operations;

/** What a client sends. */
export type Request<Name extends OperationName> = z.input<(typeof operations)[Name]['input']>;
/** What a handler gets, with defaults filled in. */
export type Input<Name extends OperationName> = z.output<(typeof operations)[Name]['input']>;
export type Output<Name extends OperationName> = z.output<(typeof operations)[Name]['output']>;
