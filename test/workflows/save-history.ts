// Saves a finished run for replay.test.ts, from the Temporal at TEST_TEMPORAL_ADDRESS or TEMPORAL_ADDRESS:
//   node test/workflows/save-history.ts WORKFLOW CASE [WORKFLOW_ID]
// Without an id it takes that workflow's latest completed run.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { connectClient } from '../../infra/temporal/connection.ts';

const OF_THIS_MACHINE = ['identity', 'workerVersion', 'binaryChecksum', 'deploymentVersion', 'stackTrace'];

const [workflow, name, givenId] = process.argv.slice(2);
const { TEST_TEMPORAL_ADDRESS, TEMPORAL_ADDRESS } = process.env;
const { client, close } = connectClient({
  ...process.env,
  TEMPORAL_ADDRESS: TEST_TEMPORAL_ADDRESS ?? TEMPORAL_ADDRESS,
});

async function findLatest() {
  const query = `WorkflowType = "${workflow}" and ExecutionStatus = "Completed"`;
  for await (const { workflowId } of client.workflow.list({ query, pageSize: 1 })) return workflowId;
  throw new Error(`No run of ${workflow} has completed.`);
}

const history = await client.workflow.getHandle(givenId ?? (await findLatest())).fetchHistory();
const saved = JSON.parse(historyToJSON(history), (key, value) => {
  if (OF_THIS_MACHINE.includes(key)) return undefined;
  return key === 'taskQueue' ? { name: 'tenon' } : value;
});
await writeFile(
  join(import.meta.dirname, 'histories', `${workflow}-${name}.json`),
  `${JSON.stringify(saved)}\n`,
);
await close();
