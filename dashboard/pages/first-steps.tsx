import { Check } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Output } from '../../sdk/contracts/operations.ts';
import { CodeBlock } from '../../widget/ui/data.tsx';
import { Card } from '../../widget/ui/surfaces.tsx';
import { snippets } from '../parts/snippets.ts';

export function FirstSteps({ hasExtension, hasPublished, hasCall }: Output<'reports/progress'>): VNode {
  const steps = [
    {
      title: 'Define an extension',
      isDone: hasExtension,
      snippet: snippets.define,
      note: (
        <>
          It says what your customers' tools may do. Use the owner key, or <a href="/keys">issue another</a>.
        </>
      ),
    },
    {
      title: 'Publish a tool',
      isDone: hasPublished,
      snippet: snippets.import,
      note: (
        <>
          Import an API description, set it up, test it and publish it: in the <a href="/tools">builder</a>,
          or from code.
        </>
      ),
    },
    {
      title: 'Run it',
      isDone: hasPublished && hasCall,
      snippet: snippets.run,
      note: (
        <>
          Call it from your backend, or give it to an <a href="/agents">agent</a>.
        </>
      ),
    },
  ];
  const next = steps.find(({ isDone }) => !isDone);
  return (
    <Card title="Get started" note="Three steps to the first tool that acts for a customer.">
      <ol class="timeline">
        {steps.map((step, index) => (
          <li key={step.title}>
            <span class="marker" data-tone={step.isDone ? 'good' : step === next ? 'accent' : 'neutral'}>
              {step.isDone ? <Check role="img" aria-label="Done" /> : index + 1}
            </span>
            <div class="stack grow">
              <div>
                <h3>{step.title}</h3>
                <p class="muted">{step.note}</p>
              </div>
              {step === next && <CodeBlock text={step.snippet} />}
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}
