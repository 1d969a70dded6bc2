import { admit } from '../../activities/agents/admission.ts';
import { runCall } from '../../activities/agents/calls.ts';
import { identify } from '../../activities/agents/identity.ts';
import { absorb, beginTurn, endTurn } from '../../activities/agents/memory.ts';
import { openToolbox } from '../../activities/agents/toolbox.ts';
import type { Claims, Memory, Plan, TurnContext } from '../../activities/agents/types.ts';
import { newId } from '../../infra/ids.ts';
import { parseJson, stringifyJson } from '../../sdk/contracts/json.ts';
import type { TestTenon } from './stack.ts';

export async function admitWith({ services }: TestTenon, token: string, claims: Claims) {
  return admit(services, await identify(services, token), claims);
}

export const codeOf = (pending: Promise<unknown>) =>
  pending.then(
    () => 'admitted',
    (error) => error.code,
  );

/** Plays a turn's part, and keeps the memory as text between steps, as a conversation does. */
export async function playTurns(tenon: TestTenon, claims: Omit<Claims, 'header'>) {
  const { services } = tenon;
  const header = (name: string) => (name === 'x-tenon-delegated-token' ? 'session-of-ada' : undefined);
  const { turn, secrets } = await admitWith(tenon, tenon.ownerKey, { tenantId: 'acme', header, ...claims });
  const chat = {
    memory: await beginTurn(services, turn, null, {}),
    toolbox: () => openToolbox(services, turn, chat.memory),
    names: async () => (await chat.toolbox()).tools.map(({ name }) => name),
    plan: async (name: string, input: object = {}) =>
      (await chat.toolbox()).plan([{ name, arguments: stringifyJson(input) }])[0]!,
    async run(plan: Plan) {
      const context = { conversationId: 'conv', responseId: 'resp', idempotencyKey: newId('call') };
      const outcome =
        plan.kind === 'answered' ? plan.outcome : await runCall(services, turn, secrets, plan.call, context);
      chat.memory = parseJson<Memory>(stringifyJson(absorb(chat.memory, outcome)));
      return outcome;
    },
    call: async (name: string, input?: object) => chat.run(await chat.plan(name, input)),
    async nextTurn(context: TurnContext = {}) {
      chat.memory = await beginTurn(services, turn, endTurn(chat.memory), context);
    },
  };
  return chat;
}
