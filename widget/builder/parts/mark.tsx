import { Circle, CircleCheck, CircleDot, CircleX, type LucideIcon } from 'lucide-preact';
import type { VNode } from 'preact';
import type { TestStatus } from '../../../sdk/contracts/draft.ts';
import type { Tone } from '../../ui/surfaces.tsx';

export type Progress = TestStatus['status'] | 'open';

const looks: Record<Progress, [LucideIcon | undefined, Tone]> = {
  open: [Circle, 'neutral'],
  running: [undefined, 'accent'],
  passed: [CircleCheck, 'good'],
  failed: [CircleX, 'bad'],
  previewed: [CircleDot, 'warn'],
};

/** How far a step or a test has come. `label` says so where the text beside it does not. */
export function Mark({ progress, label }: { progress: Progress; label?: string }): VNode {
  const [Icon, tone] = looks[progress];
  return (
    <span class="mark" data-tone={tone} data-progress={progress}>
      {Icon ? <Icon /> : <span class="spinner" />}
      {label && <span class="visually-hidden">{label}</span>}
    </span>
  );
}
