import { availableParallelism } from 'node:os';
import { extname, join } from 'node:path';
import type { Piscina } from 'piscina';
import type { Issue } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import findIssues, { type ValueCheck } from './value-issues.ts';

/** Up to these sizes a check takes about a millisecond, and so does compiling its schema. */
const SMALL_VALUE = 32_768;
const SMALL_SCHEMA = 8192;

const schemaTexts = new WeakMap<object, string>();
let threads: Promise<Piscina<ValueCheck, Issue[]>> | undefined;

async function startThreads(): Promise<Piscina<ValueCheck, Issue[]>> {
  const { Piscina } = await import('piscina');
  return new Piscina({
    filename: join(import.meta.dirname, `value-issues${extname(import.meta.filename)}`),
    minThreads: 0,
    maxThreads: Math.min(4, availableParallelism()),
    idleTimeout: 60_000,
  });
}

/** How JSON text fails a schema or the nesting limit. Only a small check runs on this thread. */
export async function checkValue(schema: object, json: string): Promise<Issue[]> {
  let schemaJson = schemaTexts.get(schema);
  if (!schemaJson) schemaTexts.set(schema, (schemaJson = stringifyJson(schema)));
  const check = { schemaJson, json };
  if (json.length <= SMALL_VALUE && schemaJson.length <= SMALL_SCHEMA) return findIssues(check);
  return (await (threads ??= startThreads())).run(check);
}
