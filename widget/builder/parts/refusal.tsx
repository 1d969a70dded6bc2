import type { VNode } from 'preact';
import type { Validation } from '../../../sdk/contracts/draft.ts';
import { Disclosure } from '../../ui/data.tsx';
import { Notice } from '../../ui/surfaces.tsx';

export function RefusalDetails({ message, details, issues = [] }: Validation): VNode | null {
  const explanation = details?.message === message ? undefined : details?.message;
  if (!explanation && issues.length === 0) return null;
  return (
    <Disclosure summary="Details">
      <div class="stack tight small">
        {explanation && <p class="prose">{explanation}</p>}
        {issues.map((issue, index) => (
          <p key={index}>
            <code>{issue.path}</code> {issue.message}
          </p>
        ))}
      </div>
    </Disclosure>
  );
}

/** Why a draft was not saved. */
export function Refusal({ validation }: { validation?: Validation }): VNode | null {
  if (!validation || validation.valid) return null;
  return (
    <Notice tone="bad">
      {validation.message}
      <RefusalDetails {...validation} />
    </Notice>
  );
}
