import { besideRun, moduleBeside } from '../../infra/background.ts';
import { GatewayFailure } from './failure.ts';
import type { readLargeReply, redactLargeJson } from './large-value-jobs.ts';
import type { Redactor } from './redactor.ts';
import { readReply, type Reading } from './reply.ts';

/** Above this, redacting would hold up other requests for longer than a trip to a thread takes. */
const LARGE_BYTES = 1024 * 1024;

const jobs = moduleBeside(import.meta.url, 'large-value-jobs');
const readOnThread = besideRun<typeof readLargeReply>(jobs, 'readLargeReply');
const redactOnThread = besideRun<typeof redactLargeJson>(jobs, 'redactLargeJson');

/** `readReply`, on another thread if the reply is large. Rejects with the signal's reason once that aborts. */
export async function readAnyReply(
  reading: Reading,
  redactor: Redactor,
  signal: AbortSignal,
): Promise<string> {
  if (reading.response.body.length <= LARGE_BYTES) return readReply(reading, redactor);
  const { knowledge, read } = await readOnThread(
    { ...reading, knowledge: redactor.knowledge },
    signal,
  ).finally(() => signal.throwIfAborted());
  redactor.learn(knowledge);
  if (typeof read === 'string') return read;
  throw new GatewayFailure(read.code, read.message, read.fields);
}

export async function redactAnyJson(json: string, redactor: Redactor): Promise<string> {
  if (json.length <= LARGE_BYTES) return redactor.json(json);
  return (await redactOnThread({ json, knowledge: redactor.knowledge })) ?? json;
}
