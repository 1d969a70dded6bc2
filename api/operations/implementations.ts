import { userHashOf } from '../../activities/agents/identity.ts';
import { deleteImplementation, setDisabled } from '../../activities/implementations/availability.ts';
import { mintBuilderToken } from '../../activities/implementations/builder-tokens.ts';
import { checkConnection } from '../../activities/implementations/connection-check.ts';
import {
  deleteConnection,
  listConnections,
  setUpConnection,
} from '../../activities/implementations/connections.ts';
import { readDraft, setUpDraft } from '../../activities/implementations/drafts.ts';
import {
  getImplementation,
  listExecutions,
  listImplementations,
} from '../../activities/implementations/listing.ts';
import { startPublication } from '../../activities/implementations/publish.ts';
import { replaceSecrets } from '../../activities/implementations/replace-secret.ts';
import { runPublished, toInputText } from '../../activities/implementations/run.ts';
import {
  createSetupLink,
  readSetupPage,
  saveSetupPage,
} from '../../activities/implementations/setup-links.ts';
import { acknowledgePreview, startTest } from '../../activities/implementations/tests.ts';
import { getVersion, listVersions, rollBack } from '../../activities/implementations/versions.ts';
import type { implementationOperations } from '../../sdk/contracts/operations/implementations.ts';
import type { Handlers } from '../handlers.ts';

const DELEGATED_TOKEN = 'x-tenon-delegated-token';

export const implementationHandlers: Handlers<typeof implementationOperations> = {
  draft: readDraft,
  setup: setUpDraft,
  'setup-link': createSetupLink,
  'setup-page/read': readSetupPage,
  'setup-page/save': saveSetupPage,
  'replace-secret': replaceSecrets,
  test: (services, caller, input, { header, signal }) =>
    startTest(services, caller, input, { delegatedToken: header(DELEGATED_TOKEN), signal }),
  'acknowledge-preview': acknowledgePreview,
  'test-connection': (services, caller, input, { header }) =>
    checkConnection(services, caller, input, header(DELEGATED_TOKEN)),
  publish: (services, caller, input, { signal }) => startPublication(services, caller, input, signal),
  versions: listVersions,
  'versions/get': getVersion,
  rollback: rollBack,
  disable: (services, caller, input) => setDisabled(services, caller, input, true),
  enable: (services, caller, input) => setDisabled(services, caller, input, false),
  delete: deleteImplementation,
  list: listImplementations,
  get: getImplementation,
  run: (services, { accountId }, { input, userId, ...target }, { header }) =>
    runPublished(services, {
      ...target,
      accountId,
      mode: 'run',
      input: toInputText(input),
      userHash: userId && userHashOf(services, accountId, target.tenantId, userId),
      delegatedToken: header(DELEGATED_TOKEN),
    }),
  executions: listExecutions,
  'connections/list': listConnections,
  'connections/setup': setUpConnection,
  'connections/delete': deleteConnection,
  'builder-token': mintBuilderToken,
};
