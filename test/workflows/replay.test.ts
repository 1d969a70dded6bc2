import { globSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { workflowBundlePath } from '../../workers/workflow-bundle.ts';

// A change that fails here would also break the runs that are in flight when it is deployed.
// To add a history, see save-history.ts.
const histories = globSync(join(import.meta.dirname, 'histories/*.json')).map((file) => ({
  workflowId: basename(file, '.json'),
  history: JSON.parse(readFileSync(file, 'utf8')),
}));

Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });

async function replay(chosen: typeof histories) {
  const workflowBundle = { codePath: await workflowBundlePath() };
  const results = await Array.fromAsync(Worker.runReplayHistories({ workflowBundle }, chosen));
  return Object.fromEntries(results.map(({ workflowId, error }) => [workflowId, error?.name]));
}

test('every workflow has a saved history', () => {
  const index = readFileSync(join(import.meta.dirname, '../../workflows/index.ts'), 'utf8');
  const exported = Array.from(index.matchAll(/export \{([^}]*)\}/g), ([, names]) =>
    names!.match(/\w+/g)!,
  ).flat();
  const saved = histories.map(
    ({ history }) => history.events[0].workflowExecutionStartedEventAttributes.workflowType.name,
  );
  expect(new Set(saved)).toEqual(new Set(exported));
});

test('saved histories replay, and one whose steps differ does not', async () => {
  const turn = histories.find(({ workflowId }) => workflowId === 'responseTurn-tools')!;
  const altered = {
    workflowId: 'altered',
    history: JSON.parse(JSON.stringify(turn.history).replaceAll('callTool', 'other')),
  };
  expect(await replay([...histories, altered])).toEqual({ altered: 'DeterminismViolationError' });
});
