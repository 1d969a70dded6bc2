import { setTimeout } from 'node:timers/promises';
import type { AgentResponse, ResponseEvent } from '../../sdk/contracts/responses.ts';
import type { ExecutionResult, TenonError } from '../../sdk/index.ts';
import { eventsOf, turnsAt } from '../support/turns.ts';
import type { World } from './world.ts';

const TOOLS = [[], ['read'], ['write'], ['order'], ['read', 'write', 'order']];
const TURNS_IN_A_CONVERSATION = 5;
const STUCK_MS = 180_000;

export interface Turn {
  mark: string;
  events: ResponseEvent[];
  response: AgentResponse;
}

export interface Run {
  mark: string;
  result: ExecutionResult;
}

/** As a careful client does: the same request again, for as long as the failure is not a refusal. */
async function persistently<Result>(what: string, attempt: () => Promise<Result>): Promise<Result> {
  for (const end = Date.now() + STUCK_MS; ; await setTimeout(200)) {
    try {
      return await attempt();
    } catch (cause) {
      const { status = 500 } = cause as TenonError;
      if (status < 500 || Date.now() > end) throw new Error(`${what} did not end`, { cause });
    }
  }
}

export function runWrite({ owner, implementationId }: World, mark: string) {
  const request = {
    tenantId: 'acme',
    implementationId,
    resource: 'write',
    input: { mark },
    idempotencyKey: mark,
  };
  return persistently(mark, () => owner.use('tools').run(request, { signal: AbortSignal.timeout(STUCK_MS) }));
}

/** Streams a turn to its end. After a break it resumes from the last event, or repeats its key if none came. */
function takeTurn(world: World, mark: string, tools: string[], conversation_id?: string): Promise<Turn> {
  const turns = turnsAt(world.cluster, world.agentId);
  const body = { input: [mark, ...tools].join(' '), conversation_id, stream: true };
  const events: ResponseEvent[] = [];
  async function read() {
    const id = events[0] && 'response' in events[0] && events[0].response.id;
    const reply = await (id
      ? turns.send(`/${id}?stream=true&starting_after=${events.at(-1)!.sequence_number}`, undefined)
      : turns.post(body, { headers: { 'idempotency-key': mark } }));
    if (!reply.ok) throw Object.assign(new Error(await reply.text()), { status: reply.status });
    for await (const event of eventsOf(reply)) events.push(event);
    return { mark, events, response: (events.at(-1) as { response: AgentResponse }).response };
  }
  return persistently(mark, read);
}

/** Callers that each take turns and make runs, one after another, until `isEnough`. */
export async function applyLoad(
  world: World,
  callers: number,
  isEnough: () => boolean,
  record: { turn(turn: Turn): void; run(run: Run): void },
) {
  async function call(caller: number) {
    let conversationId: string | undefined;
    for (let count = 0; !isEnough(); count++) {
      const mark = `m${caller}.${count}`;
      const turn = await takeTurn(world, mark, TOOLS[(caller + count) % TOOLS.length], conversationId);
      conversationId = (count + 1) % TURNS_IN_A_CONVERSATION ? turn.response.conversation_id : undefined;
      record.turn(turn);
      record.run({ mark: `${mark}-run`, result: await runWrite(world, `${mark}-run`) });
      world.forgetRequests();
    }
  }
  await Promise.all(Array.from({ length: callers }, (_, caller) => call(caller)));
}
