import { h, type ComponentChildren, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { linkTo } from '../links.ts';
import { parseMarkdown } from '../markdown/blocks.ts';
import type { MarkdownNode } from '../markdown/inline.ts';
import { closeUnfinished } from '../markdown/unfinished.ts';
import { CopyButton } from './copy-button.tsx';

function build(node: MarkdownNode): ComponentChildren {
  if (typeof node === 'string') return node || null;
  const { tag, detail, start, style } = node;
  const children = node.children.map(build);
  if (tag === 'a') {
    const link = linkTo(detail);
    return link ? (
      <a {...link} title={link.href}>
        {children}
      </a>
    ) : (
      children
    );
  }
  if (tag === 'table')
    return (
      <div class="box table" tabIndex={0}>
        <table>{children}</table>
      </div>
    );
  if (tag !== 'pre') return h(tag, { start, style }, children);
  return (
    <div class="box code" dir="ltr">
      <div class="row">
        <small>{detail}</small>
        <CopyButton text={node.children[0] as string} />
      </div>
      <pre tabIndex={0}>
        <code>{children}</code>
      </pre>
    </div>
  );
}

/** Builds elements from the syntax tree. No text is ever parsed as HTML. */
export function Markdown({ text, isStreaming }: { text: string; isStreaming: boolean }): VNode {
  return useMemo(
    () => (
      <div class="prose" dir="auto">
        {parseMarkdown(isStreaming ? closeUnfinished(text) : text).map(build)}
      </div>
    ),
    [text, isStreaming],
  );
}
