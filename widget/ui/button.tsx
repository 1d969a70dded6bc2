import { Check, Copy, type LucideIcon } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';

export interface ButtonProps {
  variant?: 'primary' | 'danger' | 'quiet';
  size?: 'small' | 'wide';
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
  type?: 'button' | 'submit';
  busy?: boolean;
  disabled?: boolean;
  onClick?(): unknown;
  children?: ComponentChildren;
}

export function Button({
  variant,
  size,
  icon: Icon,
  label,
  type = 'button',
  busy,
  disabled,
  onClick,
  children,
}: ButtonProps): VNode {
  return (
    <button
      type={type}
      class={['button', variant, size].join(' ')}
      aria-label={label}
      title={label}
      disabled={disabled || busy}
      onClick={() => onClick?.()}
    >
      {busy ? <span class="spinner" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): VNode | null {
  const [copied, setCopied] = useState(false);
  // Browsers give a page on plain HTTP no clipboard, except on loopback.
  if (!isSecureContext) return null;
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <Button
      variant="quiet"
      size="small"
      icon={copied ? Check : Copy}
      label={copied ? 'Copied' : label}
      onClick={copy}
    />
  );
}
