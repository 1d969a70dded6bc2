import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Platform } from '../platform.ts';
import { StartError } from '../start-error.ts';
import { addObserver, type Step, type StepKind } from './observe.ts';

type Recorder = (step: Step, seconds: number) => void;
type Labels = Record<string, string | number | null | undefined>;

const BUCKETS = [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];
const BACKLOG_WAIT_MS = 2000;

/** No label holds an id, a host or a name that a user chose, so the number of series is bounded. */
function createRecorders(registry: Registry): Record<StepKind, Recorder> {
  const registers = [registry];
  function timed(name: string, help: string, labelsOf: (step: Partial<Step>) => Labels): Recorder {
    const labelNames = Object.keys(labelsOf({}));
    const histogram = new Histogram({
      name: `tenon_${name}_duration_seconds`,
      help,
      labelNames,
      buckets: BUCKETS,
      registers,
    });
    return (step, seconds) => {
      const labels = Object.entries(labelsOf(step)).map(([label, value]) => [label, value ?? '']);
      histogram.observe(Object.fromEntries(labels), seconds);
    };
  }
  const turns = new Counter({
    name: 'tenon_turns_total',
    help: 'Turns that ended.',
    labelNames: ['status', 'error'],
    registers,
  });
  const tokens = new Counter({
    name: 'tenon_model_tokens_total',
    help: 'Tokens that models read and wrote.',
    labelNames: ['provider', 'type'],
    registers,
  });
  const timeModel = timed('model_call', 'Calls to models.', (step) => ({
    provider: step.provider,
    error: step.errorCode,
  }));
  return {
    request: timed('request', 'Requests to the API.', ({ method, route, status }) => ({
      method,
      route,
      status,
    })),
    workflow: timed('workflow_start', 'Starts of workflows.', (step) => ({
      workflow: step.name,
      error: step.errorCode,
    })),
    activity: timed('activity', 'Attempts at activities.', (step) => ({
      activity: step.name,
      error: step.errorCode,
    })),
    call: timed('call', 'Calls of tools.', (step) => ({ mode: step.name, error: step.errorCode })),
    upstream: timed('upstream', 'Requests to other servers.', ({ status, errorCode }) => ({
      status: status && `${Math.floor(status / 100)}xx`,
      error: errorCode,
    })),
    turn: ({ name, errorCode }) => turns.inc({ status: name, error: errorCode ?? '' }),
    model(step, seconds) {
      timeModel(step, seconds);
      tokens.inc({ provider: step.provider, type: 'input' }, step.inputTokens ?? 0);
      tokens.inc({ provider: step.provider, type: 'output' }, step.outputTokens ?? 0);
    },
  };
}

/** Each is answered from a partial index or a table that is nearly empty. */
const backlogs = {
  running_turns: 'responses where completed_at is null',
  workflow_commands: 'outbox',
  webhook_deliveries: 'webhook_deliveries where due_at is not null',
  unknown_writes: `calls where state = 'unknown' and not exists (select from settlements where call_id = calls.id)`,
};
const COUNT_BACKLOGS = Object.entries(backlogs)
  .map(([kind, rows]) => `select '${kind}' as kind, count(*) from ${rows}`)
  .join(' union all ');

/** Gives the function that reads them again. A database that does not answer leaves the other metrics readable. */
function watchBacklogs({ prepared }: Platform, registry: Registry): () => Promise<void> {
  const registers = [registry];
  const isUp = new Gauge({
    name: 'tenon_database_up',
    help: 'Whether the database answered this scrape.',
    registers,
  });
  const backlog = new Gauge({
    name: 'tenon_backlog',
    help: 'Open work in the whole installation.',
    labelNames: ['kind'],
    registers,
  });
  return async () => {
    const counting = prepared<{ kind: string; count: number }>(COUNT_BACKLOGS, []).catch(() => undefined);
    const rows = await Promise.race([counting, setTimeout(BACKLOG_WAIT_MS, undefined, { ref: false })]);
    isUp.set(rows ? 1 : 0);
    backlog.reset();
    for (const { kind, count } of rows ?? []) backlog.set({ kind }, count);
  };
}

/** Serves `GET /metrics` on a port of its own, so that publishing the API does not publish them. */
export async function startMetrics(platform: Platform): Promise<AsyncDisposable> {
  const { TENON_METRICS_HOST: host, TENON_METRICS_PORT: port } = platform.settings;
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const recorders = createRecorders(registry);
  const readBacklogs = watchBacklogs(platform, registry);

  const server = createServer(async (request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
    await readBacklogs();
    response.setHeader('content-type', registry.contentType).end(await registry.metrics());
  });
  await once(server.listen(port, host), 'listening').catch((error: Error) => {
    throw new StartError(`Cannot listen on ${host}:${port} (${error.message}). Set TENON_METRICS_PORT.`);
  });
  const observing = addObserver({
    watch(step, work) {
      const started = performance.now();
      return work().finally(() =>
        recorders[step.kind](step, step.seconds ?? (performance.now() - started) / 1000),
      );
    },
  });
  return {
    async [Symbol.asyncDispose]() {
      observing[Symbol.dispose]();
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
