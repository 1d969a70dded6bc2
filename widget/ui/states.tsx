import type { LucideIcon } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import type { Query } from './async.ts';
import { Button } from './button.tsx';
import { Emblem, Notice, type Tone } from './surfaces.tsx';

export interface EmptyProps {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  /** `h1` when this is all that the page shows. */
  heading?: 'h1' | 'h2' | 'h3';
  /** The next step: a button, a link or a snippet. */
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ icon, tone, title, heading: Heading = 'h2', action, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <Emblem icon={icon} tone={tone} />
      <Heading>{title}</Heading>
      {children && <p>{children}</p>}
      {action && <div class="empty-action">{action}</div>}
    </div>
  );
}

export function Loading(): VNode {
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function ErrorNotice({ error, retry }: { error?: Error; retry?(): void }): VNode | null {
  if (!error) return null;
  return (
    <Notice
      tone="bad"
      action={
        retry && (
          <Button size="small" onClick={retry}>
            Try again
          </Button>
        )
      }
    >
      {error.message}
    </Notice>
  );
}

/** A query's loading and error states, and then what `children` makes of its answer. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children(data: Data): ComponentChildren;
}): VNode {
  if (query.error) return <ErrorNotice error={query.error} retry={query.reload} />;
  return query.data === undefined ? <Loading /> : <>{children(query.data)}</>;
}
