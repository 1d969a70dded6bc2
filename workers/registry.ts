import type { Services } from '../activities/services.ts';
import type { Sweep } from '../infra/temporal/sweeper.ts';

export type Activity = (services: Services, ...args: never[]) => Promise<unknown>;

/** Every activity, by the name that workflows call it by. */
export const activities: Record<string, Activity> = {};

/** Every kind of row that a workflow must close. */
export const sweeps: Sweep<Services>[] = [];
