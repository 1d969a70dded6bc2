import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useChat } from '../context.ts';
import { IconButton } from './icon.tsx';

export function CopyButton({ text }: { text: string }): VNode {
  const { strings } = useChat();
  const [isCopied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 2000);
  }

  return (
    <IconButton
      icon={isCopied ? 'check' : 'copy'}
      label={isCopied ? strings.copied : strings.copy}
      onClick={copy}
    />
  );
}
