import { enableCompileCache } from 'node:module';
import { TenonError } from '../sdk/contracts/error.ts';

// A thread does not inherit the cache of its process.
enableCompileCache();

export interface Job {
  module: string;
  name: string;
  input: unknown;
}

export type Outcome = { value: unknown } | { refusal: Pick<TenonError, 'code' | 'message' | 'issues'> };

/** The entry point of a background thread. Copying an error between threads would lose its code. */
export default async function runJob({ module, name, input }: Job): Promise<Outcome> {
  try {
    return { value: await (await import(module))[name](input) };
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    return { refusal: { code: error.code, message: error.message, issues: error.issues } };
  }
}
