import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import type { Environment } from '../../infra/config.ts';
import { newToken } from '../../infra/ids.ts';
import { createToolHandler, Tenon, tool } from '../../sdk/index.ts';
import { publishAgent } from '../support/agents.ts';
import { startApplication, toListener } from '../support/application.ts';
import { startModelServer } from '../support/model-server.ts';
import { API_HOST, publishTool } from '../support/tools.ts';
import { startUpstream } from '../support/upstream.ts';
import { startCluster } from './cluster.ts';

/** Long enough for a fault to land inside a step. */
const STEP_MS = 60;

async function* slowly(...pieces: string[]) {
  for (const piece of pieces) yield await setTimeout(STEP_MS / 2, piece);
}

/** A cluster with an agent, and the model, API and application around it, which count what reaches them. */
export async function startWorld(settings: Environment = {}) {
  const secrets = { api: newToken('planted'), application: newToken('planted'), model: newToken('planted') };
  const effects = new Map<string, number>();
  const finished = new Set<string>();
  const takeEffect = (mark: string) => (effects.set(mark, (effects.get(mark) ?? 0) + 1), setTimeout(STEP_MS));

  // The user's message is a mark and the tools to call with it.
  const model = await startModelServer(({ prompt, results }) => {
    const [mark, ...names] = prompt.split(' ');
    if (results.length === 0 && names.length > 0) {
      return { toolCalls: names.map((name) => ({ name, arguments: { mark: `${mark}-${name}` } })) };
    }
    return { text: slowly('Answer ', `to ${mark}: `, ...results.map(({ output }) => output)) };
  }, secrets.model);

  const api = await startUpstream([API_HOST], async ({ method, body, headers }) => {
    const { mark } = JSON.parse(body || '{}');
    await (method === 'POST' && mark ? takeEffect(mark) : setTimeout(STEP_MS));
    return { did: mark, echo: headers.authorization };
  });

  const order = tool({
    name: 'order',
    description: 'Places an order.',
    input: z.object({ mark: z.string() }),
    async run({ mark }, ctx) {
      await takeEffect(mark);
      await ctx.finish({ did: mark, echo: secrets.application });
      finished.add(mark);
    },
  })();
  const app = await startApplication();
  app.listener = toListener(createToolHandler({ tools: [order], credential: secrets.application }));

  const cluster = await startCluster({
    ...settings,
    ...model.settings(),
    TENON_TENANT_ROUTES: api.routes,
    TENON_ACCOUNT_ROUTES: app.routes,
  });
  const owner = new Tenon({ url: cluster.url, token: cluster.ownerKey });
  const { implementationId } = await publishTool(owner, { secrets: { apiKey: secrets.api } });
  await owner.applications.save({
    name: 'shop',
    endpoint: app.endpoint,
    credential: secrets.application,
    tools: [order],
    timeoutMs: 15_000,
  });
  const actions = [
    { implementationId, resource: 'read' },
    { implementationId, resource: 'write', approval: 'never' as const },
    { application: 'shop', tool: 'order', approval: 'never' as const },
  ];
  return {
    cluster,
    owner,
    implementationId,
    agentId: await publishAgent(owner, { actions }),
    secrets: [...Object.values(secrets), cluster.ownerKey, cluster.environment.TENON_MASTER_KEY],
    /** How often each marked write arrived. */
    effects,
    /** The marks whose finish Tenon acknowledged. */
    finished,
    forgetRequests: () => void (model.requests.length = api.requests.length = 0),
    stop: () => Promise.all([cluster.stop(), model.close(), api.close(), app.close()]),
  };
}

export type World = Awaited<ReturnType<typeof startWorld>>;
