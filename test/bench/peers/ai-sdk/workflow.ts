import { TemporalProvider } from '@temporalio/ai-sdk/workflow';
import { proxyActivities } from '@temporalio/workflow';
import { WorkflowStream } from '@temporalio/workflow-streams/workflow';
import { runAgent } from './agent.ts';

const { getQuote } = proxyActivities({ startToCloseTimeout: '1 minute' });
const provider = new TemporalProvider({
  languageModel: { streamingTopic: 'model', streamingBatchInterval: '10 ms' },
});

export async function turn(prompt: string) {
  // Making it sets the handlers through which activities publish and clients subscribe.
  void new WorkflowStream();
  return runAgent(provider.languageModel('scripted'), prompt, getQuote).text;
}
