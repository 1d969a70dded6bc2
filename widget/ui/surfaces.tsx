import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad';

export interface CardProps {
  title?: ComponentChildren;
  note?: ComponentChildren;
  actions?: ComponentChildren;
  /** No padding, for a table. */
  flush?: boolean;
  children: ComponentChildren;
}

export function Card({ title, note, actions, flush, children }: CardProps): VNode {
  return (
    <section class={flush ? 'card flush' : 'card'}>
      {title && (
        <header>
          <div class="grow">
            <h2>{title}</h2>
            {note && <p class="muted small">{note}</p>}
          </div>
          {actions}
        </header>
      )}
      <div class={flush ? 'card-body' : 'card-body stack'}>{children}</div>
    </section>
  );
}

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return (
    <span class="badge" data-tone={tone}>
      {children}
    </span>
  );
}

/** Short literal values, such as hosts. */
export function Chips({ values }: { values: string[] }): VNode {
  return (
    <>
      {values.flatMap((value) => [
        <code key={value} class="chip">
          {value}
        </code>,
        ' ',
      ])}
    </>
  );
}

const noticeIcons: Record<Tone, LucideIcon> = {
  neutral: Info,
  accent: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
};

export interface NoticeProps {
  tone?: Tone;
  title?: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Notice({ tone = 'neutral', title, action, children }: NoticeProps): VNode {
  const Icon = noticeIcons[tone];
  return (
    <div class="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div class="grow">
        {title && <strong>{title}</strong>}
        {children}
      </div>
      {action}
    </div>
  );
}

export function Emblem({ icon: Icon, tone = 'neutral' }: { icon: LucideIcon; tone?: Tone }): VNode {
  return (
    <span class="emblem" data-tone={tone}>
      <Icon />
    </span>
  );
}

export function Logo(): VNode {
  return (
    <span class="logo">
      <svg width="22" height="22" viewBox="0 0 24 24" fill="currentColor" aria-hidden="true">
        <path d="M4 2h16a2 2 0 0 1 2 2v5h-7v7H9V9H2V4a2 2 0 0 1 2-2Z" />
        <path opacity=".4" d="M2 11h5v7h10v-7h5v9a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2Z" />
      </svg>
      Tenon
    </span>
  );
}

/** A whole page that is one card. */
export function Sheet({
  footer,
  children,
}: {
  footer?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <main class="sheet">
      <Logo />
      <Card>{children}</Card>
      {footer && <footer>{footer}</footer>}
    </main>
  );
}
