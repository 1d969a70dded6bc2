import { join } from 'node:path';
import { AiSdkPlugin } from '@temporalio/ai-sdk';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { WorkflowStreamClient } from '@temporalio/workflow-streams/client';
import { getQuote, provider, serve } from './server.ts';

const taskQueue = 'peer';
Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter: 'ERROR' } } });
// Sharing the worker's connection allows an eager start.
const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const client = new Client({ connection });
const worker = await Worker.create({
  connection,
  taskQueue,
  workflowsPath: join(import.meta.dirname, 'workflow.ts'),
  activities: { getQuote },
  maxConcurrentWorkflowTaskExecutions: 200,
  // As many as Tenon has.
  workflowTaskPollerBehavior: { type: 'simple-maximum', maximum: 40 },
  plugins: [new AiSdkPlugin({ modelProvider: provider })],
  bundlerOptions: {
    // The dynamic imports of `ai` would otherwise become chunks, which a workflow cannot load.
    webpackConfigHook: (config) => ({
      ...config,
      output: { ...config.output, publicPath: '', asyncChunks: false, chunkLoading: false },
    }),
  },
});
void worker.run();

await serve(async function* (prompt) {
  const workflowId = crypto.randomUUID();
  const options = { workflowId, taskQueue, args: [prompt], requestEagerStart: true };
  const handle = await client.workflow.start('turn', options);
  const stream = WorkflowStreamClient.create(client, workflowId);
  let sent = 0;
  for await (const { data } of stream.subscribe('model', 0, { pollCooldown: '1 ms' })) {
    const part = JSON.parse(new TextDecoder().decode(data.data));
    if (part.type === 'finish' && part.finishReason.unified === 'stop') return;
    if (part.type !== 'text-delta') continue;
    sent += part.delta.length;
    yield part.delta;
  }
  // The workflow does not wait for its subscriber, which saves it a signal, and so may have ended first.
  yield (await handle.result()).slice(sent);
});
