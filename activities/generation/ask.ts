import { TenonError } from '../../sdk/contracts/error.ts';
import { secretMasker } from '../implementations/known-secrets.ts';
import { outputText } from '../models/results.ts';
import type { MessageItem, ReasoningEffort, StageModels } from '../models/types.ts';
import { repairRequest } from './prompts/briefing.ts';
import { latestFault, type Step } from './step.ts';

interface Budget {
  model: keyof StageModels;
  seconds: number;
  maxOutputTokens: number;
  effort: ReasoningEffort;
}

const budgets = {
  selection: { model: 'planner', seconds: 30, maxOutputTokens: 16_000, effort: 'low' },
  plan: { model: 'planner', seconds: 90, maxOutputTokens: 16_000, effort: 'medium' },
  code: { model: 'coder', seconds: 60, maxOutputTokens: 12_000, effort: 'low' },
  review: { model: 'reviewer', seconds: 90, maxOutputTokens: 16_000, effort: 'low' },
} as const satisfies Record<string, Budget>;

function message(role: MessageItem['role'], text: string): MessageItem {
  return { type: 'message', role, content: [{ type: 'text', text }] };
}

/** On a repair, the author sees its earlier answer and what was wrong. The reviewer always starts afresh. */
async function historyOf({ services, turn, stage, repair }: Step, briefing: string): Promise<MessageItem[]> {
  const fault = repair && stage !== 'review' && (await latestFault(services.db, turn.id));
  if (!fault) return [message('user', briefing)];
  return [
    message('user', briefing),
    message('assistant', fault.retryWith || '(nothing)'),
    message('user', repairRequest(fault.validation)),
  ];
}

/** One call to the stage's model, within the stage's limits. */
export async function ask(step: Step, instructions: string, briefing: string): Promise<string> {
  const { services, turn, stage } = step;
  const { model: role, seconds: usual, maxOutputTokens, effort } = budgets[stage as keyof typeof budgets];
  const model = await services.models.open(turn.session.accountId, turn.models[role]);
  // A page or an earlier message may hold what has since become a stored secret.
  const mask = await secretMasker(services, turn.owner);
  const history = await historyOf(step, mask(briefing));
  const seconds = usual * services.settings.TENON_GENERATION_TIME_FACTOR;
  const deadline = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const format = stage === 'code' ? undefined : ({ type: 'json_object' } as const);
  const { output, finish } = await model
    .call(
      { instructions, history, format, maxOutputTokens, reasoning: { effort } },
      { signal: AbortSignal.any([step.signal, deadline]) },
    )
    .catch((error: unknown) => {
      if (error !== deadline.reason) throw error;
      const advice = 'Try again. For a slow model, raise TENON_GENERATION_TIME_FACTOR.';
      throw new TenonError(
        'PROVIDER_TIMEOUT',
        `The ${stage} stage passed its limit of ${seconds} s. ${advice}`,
      );
    });
  if (finish === 'length') {
    throw new TenonError(
      'PROVIDER_OUTPUT_TRUNCATED',
      `The ${role} reached its limit of ${maxOutputTokens} tokens.`,
    );
  }
  const text = outputText(output.filter((item) => item.type !== 'message' || item.phase !== 'commentary'));
  if (finish !== 'stop')
    throw new TenonError('PROVIDER_INVALID_OUTPUT', `The ${role} declined. ${text.slice(0, 500)}`);
  // Some local servers leave a model's thinking in its answer, and some chat templates open it in the prompt.
  return text.replace(/^(?:\s*<think>[^]*?|[^]*?\n)<\/think>/, '').trim();
}
