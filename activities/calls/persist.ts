import { setTimeout } from 'node:timers/promises';

const TRIES = 8;

/** Saves the result of work that cannot be done again, outlasting a restart of the database. */
export async function persist<Result>(save: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await save();
    } catch (error) {
      if (tries === TRIES) throw error;
      await setTimeout(50 * 2 ** tries);
    }
  }
}
