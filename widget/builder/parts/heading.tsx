import { ArrowLeft } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { Button } from '../../ui/button.tsx';

interface HeadingProps {
  title: string;
  note?: string;
  badges?: ComponentChildren;
  /** Buttons. */
  children?: ComponentChildren;
}

export function Back({ onBack }: { onBack(): void }): VNode {
  return (
    <div class="way-back">
      <Button variant="quiet" size="small" icon={ArrowLeft} onClick={onBack}>
        All tools
      </Button>
    </div>
  );
}

export function Heading({ title, note, badges, children }: HeadingProps): VNode {
  return (
    <div class="heading">
      <div class="grow">
        <div class="row">
          <h2>{title}</h2>
          {badges}
        </div>
        {note && <p class="muted clamped">{note}</p>}
      </div>
      {children && <div class="row">{children}</div>}
    </div>
  );
}
