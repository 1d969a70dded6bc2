import type { VNode } from 'preact';

const THUMB = 'M8 11v9H4v-9zl4-8c2 0 2.5 1.5 2.2 3L13.5 9.5H19a1.6 1.6 0 0 1 1.6 2l-1.7 7a2 2 0 0 1-2 1.5H8';

const paths = {
  spark: 'M12 4c.7 4.8 3.2 7.3 8 8-4.8.7-7.3 3.2-8 8-.7-4.8-3.2-7.3-8-8 4.8-.7 7.3-3.2 8-8z',
  chat: 'M8 4h8a5 5 0 0 1 5 5v4a5 5 0 0 1-5 5h-4l-5 3v-3a5 5 0 0 1-4-5V9a5 5 0 0 1 5-5zM8 9h8M8 13h5',
  close: 'm6 6 12 12M18 6 6 18',
  down: 'm6 9 6 6 6-6',
  next: 'm9 6 6 6-6 6',
  compose: 'M11 4H7a3 3 0 0 0-3 3v10a3 3 0 0 0 3 3h10a3 3 0 0 0 3-3v-4M10 14l1-4 7-7 3 3-7 7z',
  history: 'M4 13a8 8 0 1 0 1-5M4 4v4h4M12 8v4l3 2',
  send: 'M12 19V5m-6 6 6-6 6 6',
  stop: 'M8 7h8l1 1v8l-1 1H8l-1-1V8z',
  image: 'M7 4h10a3 3 0 0 1 3 3v10a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3zM6 20l9-9 5 5M9 9h.1',
  copy: 'M11 9h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2zM5 15l-1-2V6a2 2 0 0 1 2-2h7l2 1',
  check: 'm5 13 4 4L19 7',
  spinner: 'M20 12a8 8 0 1 1-8-8',
  alert: 'M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 8v4m0 4h.01',
  shield: 'm12 3 8 3v6c0 4-3 7-8 9-5-2-8-5-8-9V6zm-3 9 2 2 4-4',
  plug: 'M9 3v5m6-5v5M6 8h12v3a6 6 0 0 1-12 0zm6 9v4',
  filter: 'M4 7h16M7 12h10m-7 5h4',
  trash: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13',
  helpful: THUMB,
  unhelpful: THUMB,
};

export type IconName = keyof typeof paths;

export function Icon({ name, tone = '' }: { name: IconName; tone?: string }): VNode {
  return (
    <svg viewBox="0 0 24 24" aria-hidden="true" class={`${name} ${tone}`}>
      <path d={paths[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  class?: string;
  pressed?: boolean;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, pressed, ...rest }: IconButtonProps): VNode {
  return (
    <button type="button" class="icon" aria-label={label} title={label} aria-pressed={pressed} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
