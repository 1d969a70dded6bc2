import type { ComponentChildren, VNode } from 'preact';
import { Button } from '../../widget/ui/button.tsx';
import { CodeBlock } from '../../widget/ui/data.tsx';
import { Notice } from '../../widget/ui/surfaces.tsx';

/** The last step of a dialog that makes a secret. */
export function ShownOnce({
  secret,
  onClose,
  children,
}: {
  secret: string;
  onClose(): void;
  children: ComponentChildren;
}): VNode {
  return (
    <>
      <Notice tone="warn">{children}</Notice>
      <CodeBlock text={secret} />
      <div class="row end">
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </>
  );
}
