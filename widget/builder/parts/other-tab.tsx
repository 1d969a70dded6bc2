import { ExternalLink } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useAction } from '../../ui/async.ts';
import { Button } from '../../ui/button.tsx';
import { ErrorNotice } from '../../ui/states.tsx';

const CHECK_MS = 1500;

interface Link {
  url: string;
  expiresAt: string;
}

interface OtherTabProps {
  isPrimary: boolean;
  createLink(): Promise<Link>;
  /** Looks whether the person has finished there. Give this component a `key` that then changes. */
  check(): Promise<unknown>;
  children: ComponentChildren;
}

/** Sends the person to one of Tenon's own pages, which the host's scripts cannot read, and waits for them. */
export function OtherTab({ isPrimary, createLink, check, children }: OtherTabProps): VNode {
  const [link, setLink] = useState<Link>();
  const opening = useAction(async () => {
    const created = await createLink();
    setLink(created);
    window.open(created.url, '_blank', 'noopener');
  });
  useEffect(() => {
    if (!link) return;
    function look(): void {
      if (Date.parse(link!.expiresAt) < Date.now()) setLink(undefined);
      // A look that fails is followed by the next.
      if (!document.hidden) check().catch(() => {});
    }
    const timer = setInterval(look, CHECK_MS);
    document.addEventListener('visibilitychange', look);
    return () => {
      clearInterval(timer);
      document.removeEventListener('visibilitychange', look);
    };
  }, [link]);
  return (
    <div class="stack tight">
      <div class="row">
        <Button
          variant={isPrimary ? 'primary' : undefined}
          icon={ExternalLink}
          busy={opening.busy}
          onClick={opening.run}
        >
          {children}
        </Button>
        {link && (
          <p class="muted small" role="status">
            Finish in the other tab.{' '}
            <a href={link.url} target="_blank" rel="noreferrer">
              If it did not open, use this link.
            </a>
          </p>
        )}
      </div>
      <ErrorNotice error={opening.error} />
    </div>
  );
}
