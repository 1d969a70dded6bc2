import type { VNode } from 'preact';
import { useChat } from '../context.ts';
import type { Notice as NoticeName } from '../session/failures.ts';
import { fill } from '../strings/language.ts';
import { turnLimits } from '../../../sdk/contracts/limits.ts';
import { Icon } from './icon.tsx';

export function Notice({
  name,
  isFailure,
  onRetry,
}: {
  name: NoticeName;
  isFailure?: boolean;
  onRetry?: () => void;
}): VNode {
  const { strings } = useChat();
  return (
    <div class={isFailure ? 'row notice failure' : 'row notice'}>
      <Icon name="alert" />
      <span class="grow">{fill(strings[name], turnLimits.images)}</span>
      {onRetry && (
        <button class="button" onClick={onRetry}>
          {strings.retry}
        </button>
      )}
    </div>
  );
}
