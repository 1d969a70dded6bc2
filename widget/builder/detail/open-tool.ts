import type { Draft } from '../../../sdk/contracts/draft.ts';
import type { Progress } from '../parts/mark.tsx';

export type TabName = 'Review' | 'Set up' | 'Test' | 'Code' | 'Versions' | 'Activity' | 'Settings';

/** The implementation on the screen, as each tab gets it. */
export interface OpenTool {
  draft: Draft;
  /** Names the draft at the revision that the person is looking at. */
  target: { implementationId: string; expectedRevision: number };
  refresh(): Promise<Draft>;
  /** Reads the draft again once a request has ended, since a refusal may mean that someone else changed it. */
  after<Result>(request: Promise<Result>): Promise<Result>;
  show(tab: TabName): void;
}

export function testProgress({ tests }: Draft, key: string): Progress {
  return tests.find(({ resource }) => resource === key)?.status ?? 'open';
}

export function countPassed({ tests }: Draft): number {
  return tests.filter(({ ok }) => ok).length;
}
