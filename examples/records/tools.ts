import { createToolHandler, tool, type ConfiguredTool, type ToolCall, type ToolHandler } from '@tenon/sdk';
import { z } from 'zod';
import type { Member, Store } from './store.ts';

const change = z.object({ recordId: z.string(), status: z.enum(['open', 'won', 'lost']) });
const proposal = change.extend({ proposalId: z.string() });

/** Who is asking comes from Tenon's signed headers, never from the model's arguments. */
function memberOf({ tenantId, user }: ToolCall): Member {
  return { company: tenantId, user: user?.id ?? '' };
}

export function createTools(store: Store): ConfiguredTool[] {
  const listRecords = tool({
    name: 'list_records',
    description: "List the company's deals.",
    input: z.object({}),
    run: (_input, ctx) => ctx.finish(store.list(memberOf(ctx))),
  });
  const proposeChange = tool({
    name: 'propose_change',
    description:
      "Propose a new status for a deal. Nothing changes until save_change is given this tool's result.",
    input: change,
    run: ({ recordId, status }, ctx) => ctx.finish(store.propose(memberOf(ctx), recordId, status)),
  });
  const saveChange = tool({
    name: 'save_change',
    description: 'Save a proposal, exactly as propose_change returned it. The user reviews it first.',
    input: proposal,
    output: z.object({ recordId: z.string(), version: z.int() }),
    run: (input, ctx) => ctx.finish(store.save(memberOf(ctx), input, ctx.operationKey)),
  });
  const startReport = tool({
    name: 'start_report',
    description: 'Start a report that counts deals by status. Read it later with get_report.',
    input: z.object({}),
    run(_input, ctx) {
      store.queueReport(memberOf(ctx), ctx.operationKey);
      return ctx.finish({ reportId: ctx.operationKey });
    },
  });
  const getReport = tool({
    name: 'get_report',
    description: 'Read a report, if it is ready.',
    input: z.object({ reportId: z.string() }),
    run({ reportId }, ctx) {
      const counts = store.readReport(memberOf(ctx), reportId);
      return ctx.finish(counts ? { status: 'ready', counts } : { status: 'pending' });
    },
  });
  return [listRecords(), proposeChange(), saveChange(), startReport(), getReport()];
}

/** Membership is checked at every call, so removing a member holds in conversations that are already open. */
export function createHandler(store: Store, credential: string): ToolHandler {
  return createToolHandler({
    tools: createTools(store),
    credential,
    authorize: (_request, call) => store.isMember(memberOf(call)),
  });
}
