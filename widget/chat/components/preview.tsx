import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Attachment } from '../attachments.ts';

/** A canvas, because a page's content security policy may refuse `blob:` and `data:` images. */
export function Preview({ attachment: { preview, name } }: { attachment: Attachment }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => canvas.current!.getContext('2d')!.drawImage(preview, 0, 0), [preview]);
  return <canvas ref={canvas} role="img" aria-label={name} width={preview.width} height={preview.height} />;
}
