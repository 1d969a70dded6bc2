import type { VNode } from 'preact';
import type { Resource } from '../../../sdk/contracts/artifact.ts';
import type { Evidence, ImplementationPlan, PlannedOperation } from '../../../sdk/contracts/plan.ts';
import { Disclosure } from '../../ui/data.tsx';
import { EffectBadge } from './badges.tsx';
import { ShowMore } from './show-more.tsx';

export function Quotes({ evidence }: { evidence?: Evidence[] }): VNode | null {
  if (!evidence?.length) return null;
  return (
    <Disclosure summary="What this is based on">
      <div class="stack tight">
        {evidence.map(({ quote, source }, index) => (
          <blockquote key={index} class="quote">
            <p class="prose" dir="auto">
              {quote}
            </p>
            <p class="muted small">{source === 'message' ? 'From your request' : 'From the documentation'}</p>
          </blockquote>
        ))}
      </div>
    </Disclosure>
  );
}

function Planned({ steps, evidence }: Partial<PlannedOperation>): VNode {
  return (
    <>
      {steps && (
        <Disclosure summary="How it works">
          <p class="prose small" dir="auto">
            {steps}
          </p>
        </Disclosure>
      )}
      <Quotes evidence={evidence} />
    </>
  );
}

/** An imported tool's description often only repeats its name. */
export function Description({ name, description }: Pick<Resource, 'name' | 'description'>): VNode | null {
  return [name, `${name}.`].includes(description) ? null : (
    <span class="muted small clamped" dir="auto">
      {description}
    </span>
  );
}

export function ToolList({ resources, plan }: { resources: Resource[]; plan?: ImplementationPlan }): VNode {
  return (
    <ul class="divided padded">
      <ShowMore items={resources} first={8}>
        {({ key, name, description, readOnly }) => (
          <li key={key}>
            <div class="row">
              <strong class="grow">{name}</strong>
              <EffectBadge readOnly={readOnly} />
            </div>
            <Description name={name} description={description} />
            <Planned {...plan?.operations?.find((operation) => operation.key === key)} />
          </li>
        )}
      </ShowMore>
    </ul>
  );
}
