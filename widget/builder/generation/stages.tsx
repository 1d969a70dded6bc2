import type { VNode } from 'preact';
import type { GenerationStage, GenerationTurn } from '../../../sdk/contracts/generation.ts';
import { Mark } from '../parts/mark.tsx';

const steps: [string, GenerationStage[]][] = [
  ['Reading the documentation', ['documentation', 'selection']],
  ['Planning the tools', ['plan']],
  ['Writing the code', ['code']],
  ['Checking the code', ['validation']],
  ['Reviewing it against the documentation', ['review']],
];

export function Stages({ progress }: Pick<GenerationTurn, 'progress'>): VNode {
  const { stage = 'documentation', repair = false } = progress.at(-1) ?? {};
  const current = steps.findIndex(([, stages]) => stages.includes(stage));
  return (
    <>
      <p class="visually-hidden" role="status">
        {steps[current]![0]}
      </p>
      <ol class="stages" aria-label="Progress">
        {steps.map(([title], index) => (
          <li
            key={title}
            class={index > current ? 'row muted' : 'row'}
            aria-current={index === current ? 'step' : undefined}
          >
            <Mark progress={index < current ? 'passed' : index === current ? 'running' : 'open'} />
            {title}
            {index === current && repair && <span class="muted small">again, to correct a fault</span>}
          </li>
        ))}
      </ol>
    </>
  );
}
