import type { Platform } from '../../infra/platform.ts';
import type { Resource } from '../../sdk/contracts/artifact.ts';
import type { Draft } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { ExecutionResult } from '../../sdk/contracts/execution.ts';
import { JsonText, parseJson, type Json } from '../../sdk/contracts/json.ts';
import type { Input } from '../../sdk/contracts/operations.ts';
import { validateTestInput } from '../../sdk/contracts/test-input.ts';
import { describeIssues } from '../../sdk/contracts/values.ts';
import { audit } from '../accounts/audit.ts';
import type { Caller } from '../accounts/caller.ts';
import { getContract } from '../accounts/extensions.ts';
import { sendOnce, type Attempt } from '../calls/send-once.ts';
import { execute, type ExecutorServices } from '../executor/execute.ts';
import type { Outcome } from '../executor/types.ts';
import { TESTER } from '../gateway/grant-store.ts';
import type { GatewayServices, RunContext } from '../gateway/session-types.ts';
import { findResource } from './artifacts.ts';
import { configuredDraft, describeDraft, latestTests } from './drafts.ts';
import { unmetExpectations } from './expectations.ts';
import { findDraft, withDraft } from './find.ts';
import { beginJob, endJob, queueJob, refusal, runJob, type BegunJob } from './jobs.ts';
import { failedOutcome, toEnding, toResult, toResultHead } from './record.ts';
import { toInputText } from './run.ts';
import { requireReady, toConnection } from './setup-state.ts';

interface TestRequest {
  input: string;
  expected?: Json;
  preview?: boolean;
  delegatedToken?: string;
}

export async function startTest(
  services: GatewayServices,
  caller: Caller,
  input: Input<'test'>,
  { delegatedToken, signal }: Pick<RunContext, 'delegatedToken' | 'signal'>,
): Promise<JsonText<ExecutionResult>> {
  const { expected, preview } = input;
  const request: TestRequest = { input: toInputText(input.input).text, expected, preview, delegatedToken };
  const letter = await withDraft(services.db, caller.accountId, input, async (transaction, draft) => {
    const configured = await configuredDraft(transaction, draft);
    const resource = findResource(configured.artifact, input.resource);
    requireReady(configured);
    if (
      preview &&
      !(await getContract(transaction, caller.accountId, draft.extensionKey)).allowWritePreview
    ) {
      throw new TenonError(
        'FORBIDDEN',
        'This extension does not have allowWritePreview, so writes are tested for real.',
      );
    }
    return queueJob(transaction, services.vault, draft, resource.key, request);
  });
  return runJob(services, input.implementationId, letter, signal);
}

function judge(outcome: Outcome, resource: Resource, { input, expected }: TestRequest): Outcome {
  const assertions = resource.testing?.assertions;
  if (!outcome.ok || outcome.preview || (expected === undefined && !assertions)) return outcome;
  const issues = unmetExpectations(outcome.output.parse(), { input: parseJson(input), expected, assertions });
  if (issues.length === 0) return outcome;
  const message = `The output is not what was expected. ${describeIssues(issues)}`;
  const { httpCalls, logs } = outcome;
  return {
    ok: false,
    error: { code: 'EXPECTATION_FAILED', source: 'implementation', message, issues },
    httpCalls,
    logs,
  };
}

async function exercise(
  services: ExecutorServices,
  job: BegunJob<TestRequest>,
  { beforeWrite }: Attempt,
): Promise<Outcome> {
  const { db, vault } = services;
  const { accountId, implementationId, revision, request } = job;
  const draft = await findDraft(db, accountId, { implementationId, expectedRevision: revision });
  const connection = await toConnection(vault, await configuredDraft(db, draft));
  const resource = findResource(connection.artifact, job.resource!);
  const input = new JsonText(request.input);

  const { issues } = validateTestInput(resource, input.parse());
  if (issues.length > 0) {
    const message = `The input is not valid. ${describeIssues(issues)}`;
    return failedOutcome({ code: 'INVALID_INPUT', source: 'platform', message, issues });
  }
  const { constraints } = await getContract(db, accountId, draft.extensionKey);
  const context = {
    beforeWrite,
    userHash: TESTER,
    delegatedToken: request.delegatedToken,
    previewWrites: request.preview,
  };
  const programId = draft.artifactId;
  return judge(
    await execute(services, { programId, connection, resource, input, constraints, ...context }),
    resource,
    request,
  );
}

/** An activity. Run again after a crash, it finds the ledger's result and sends nothing twice. */
export async function runTest(services: ExecutorServices, id: string): Promise<void> {
  const job = await beginJob<TestRequest>(services, id);
  if (!job) return;
  const call = {
    accountId: job.accountId,
    tenantId: job.tenantId,
    mode: 'test' as const,
    subjectId: job.implementationId,
    tool: job.resource!,
    version: job.revision,
    idempotencyKey: id,
    input: job.request.input,
  };
  try {
    const ended = await sendOnce(services, call, (attempt) =>
      toEnding(() => exercise(services, job, attempt)),
    );
    const head = parseJson<ExecutionResult>(toResultHead(call, ended));
    const verdict = head.ok
      ? { status: head.preview ? ('previewed' as const) : ('passed' as const) }
      : { status: 'failed' as const, error: head.error };
    await endJob(services.db, id, { ...verdict, reply: toResult(call, ended).text });
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    await endJob(services.db, id, refusal(error));
  }
}

export function acknowledgePreview(
  { db }: Platform,
  caller: Caller,
  input: Input<'acknowledge-preview'>,
): Promise<Draft> {
  return withDraft(db, caller.accountId, input, async (transaction, draft) => {
    const { resource } = input;
    const test = (await latestTests(transaction, draft)).find((latest) => latest.resource === resource);
    if (test?.status !== 'previewed') {
      throw new TenonError(
        'CONFLICT',
        `The latest test of "${resource}" is not a preview that awaits acknowledgement.`,
      );
    }
    const { reply } = await transaction
      .updateTable('draftJobs')
      .set({ status: 'passed' })
      .where('id', '=', test.testId)
      .returning('reply')
      .executeTakeFirstOrThrow();
    const { executionId, preview } = parseJson<ExecutionResult>(reply!);
    await audit(transaction, caller, {
      action: 'preview.acknowledged',
      subjectId: draft.id,
      tenantId: draft.tenantId,
      details: { resource, revision: draft.revision, executionId, method: preview!.method },
    });
    return describeDraft(transaction, draft);
  });
}
