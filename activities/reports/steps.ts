import { parseJson } from '../../sdk/contracts/json.ts';
import type { CallDetail, CallPayload } from '../../sdk/contracts/operations/reports.ts';
import type { Step } from '../../sdk/contracts/operations/support.ts';
import type { ResponseItem, TurnInput } from '../../sdk/contracts/responses.ts';
import type { Entry } from '../conversations/types.ts';
import type { ToolResultItem } from '../models/types.ts';

/** All that is kept about one turn. */
export interface Evidence {
  input: TurnInput[];
  output: ResponseItem[];
  /** What the model saw and wrote, which has the order of its calls. */
  entries: Entry[];
  calls: (CallDetail & CallPayload)[];
  approvers: Map<string, string | null>;
  /** The ledger's call behind an output item. */
  callIdOf(itemId: string): string | undefined;
}

function inputStep(item: TurnInput, { approvers }: Evidence): Step {
  if (item.type === 'mcp_approval_response') {
    return {
      type: 'approval',
      approved: item.approve,
      reason: item.reason ?? null,
      viaKey: approvers.get(item.approval_request_id) ?? null,
    };
  }
  const texts = item.content.flatMap((part) => (part.type === 'input_text' ? part.text : []));
  return { type: 'message', text: texts.join('\n'), images: item.content.length - texts.length };
}

/** A result with no item and no call in this turn is a declined approval or the caller's own, which the input shows. */
function toolStep({ callId, itemId, output: shown }: ToolResultItem & Entry, evidence: Evidence): Step[] {
  const item = evidence.output.find(({ id }) => id === itemId);
  if (item?.type === 'mcp_call') {
    const ledgerId = evidence.callIdOf(item.id);
    return [
      {
        type: 'tool',
        title: item.title,
        shown,
        call: evidence.calls.find(({ id }) => id === ledgerId) ?? null,
      },
    ];
  }
  return evidence.entries.flatMap((entry) =>
    entry.type === 'tool_call' && entry.callId === callId
      ? { type: 'tool', title: entry.name, shown, call: null }
      : [],
  );
}

/** Whatever the model wrote between two results came from one call of it. */
function workSteps(evidence: Evidence): Step[] {
  const { entries } = evidence;
  const steps: Step[] = [];
  for (const entry of entries.slice(
    entries.findLastIndex((other) => other.type === 'message' && other.role !== 'assistant') + 1,
  )) {
    if (entry.type === 'tool_result') {
      steps.push(...toolStep(entry, evidence));
      continue;
    }
    let model = steps.at(-1);
    if (model?.type !== 'model') steps.push((model = { type: 'model', text: '', reasoning: '', tools: [] }));
    if (entry.type === 'tool_call') model.tools.push(entry.name);
    else if (entry.type === 'reasoning') model.reasoning += entry.summary;
    else
      model.text = [model.text, ...entry.content.map((part) => ('text' in part ? part.text : ''))]
        .filter(Boolean)
        .join('\n\n');
  }
  return steps;
}

export function toSteps(evidence: Evidence): Step[] {
  const work = workSteps(evidence);
  const placed = new Set(work.map((step) => step.type === 'tool' && step.call));
  return [
    ...evidence.input.map((item) => inputStep(item, evidence)),
    ...work,
    // A turn that is running, or was not stored, has calls and no transcript.
    ...evidence.calls
      .filter((call) => !placed.has(call))
      .map((call): Step => ({ type: 'tool', title: call.tool ?? call.subjectId, call, shown: null })),
    ...evidence.output.flatMap((item): Step[] =>
      item.type === 'mcp_approval_request'
        ? [
            {
              type: 'approval-request',
              title: item.title,
              input: parseJson(item.arguments),
              isRepeat: item.reason === 'unknown_outcome',
            },
          ]
        : [],
    ),
  ];
}
