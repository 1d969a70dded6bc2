import { TenonError } from '../../sdk/contracts/error.ts';
import type { ExecutionResult } from '../../sdk/contracts/execution.ts';
import { JsonText } from '../../sdk/contracts/json.ts';
import type { Input } from '../../sdk/contracts/operations.ts';
import type { Caller } from '../accounts/caller.ts';
import { getContract } from '../accounts/extensions.ts';
import { sendOnce } from '../calls/send-once.ts';
import { testConnection } from '../gateway/connection-test.ts';
import { TESTER } from '../gateway/grant-store.ts';
import type { GatewayServices } from '../gateway/session-types.ts';
import { toEnding, toResult } from './record.ts';
import { toConnection } from './setup-state.ts';
import { findSetupTarget } from './setup-target.ts';

/** Recorded in the history, and never counts as a resource's test. */
export async function checkConnection(
  services: GatewayServices,
  { accountId }: Caller,
  input: Input<'test-connection'>,
  delegatedToken?: string,
): Promise<JsonText<ExecutionResult>> {
  const { configured, revision } = await findSetupTarget(services.db, accountId, input);
  const { artifact, tenantId, implementationId } = configured;
  if (!artifact.implementationPlan?.connectionTest) {
    throw new TenonError(
      'CONNECTION_TEST_UNAVAILABLE',
      'This implementation has no connection test. Test a tool.',
    );
  }
  const connection = await toConnection(services.vault, configured);
  const { constraints } = await getContract(services.db, accountId, artifact.extensionKey);
  const call = {
    accountId,
    tenantId,
    mode: 'connection' as const,
    subjectId: implementationId,
    version: revision,
    input: 'null',
  };
  const ended = await sendOnce(services, call, () =>
    toEnding(async () => {
      const outcome = await testConnection(services, connection, {
        constraints,
        delegatedToken,
        userHash: TESTER,
      });
      return { ...outcome, output: new JsonText('null'), logs: [] };
    }),
  );
  return toResult(call, ended);
}
