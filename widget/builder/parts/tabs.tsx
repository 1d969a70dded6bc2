import type { ComponentChildren, VNode } from 'preact';
import { useId, useRef } from 'preact/hooks';

interface TabsProps<Name extends string> {
  label: string;
  panels: Record<Name, ComponentChildren>;
  /** Shown after a tab's name. */
  marks?: Partial<Record<Name, ComponentChildren>>;
  current: Name;
  onSelect: NoInfer<(name: Name) => void>;
}

/** A panel is made when it is first shown, and then kept, with whatever was typed in it. */
export function Tabs<Name extends string>({
  label,
  panels,
  marks,
  current,
  onSelect,
}: TabsProps<Name>): VNode {
  const id = useId();
  const seen = useRef(new Set<Name>()).current.add(current);
  const names = Object.keys(panels) as Name[];

  function move(event: KeyboardEvent): void {
    const at = names.indexOf(current);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % names.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    onSelect(names.at(to)!);
    ([...(event.currentTarget as Element).children].at(to) as HTMLElement).focus();
  }

  return (
    <div class="stack">
      <div class="tabs" role="tablist" aria-label={label} onKeyDown={move}>
        {names.map((name, index) => (
          <button
            key={name}
            type="button"
            role="tab"
            id={`${id}-${index}`}
            aria-selected={name === current}
            aria-controls={`${id}-panel-${index}`}
            tabIndex={name === current ? 0 : -1}
            onClick={() => onSelect(name)}
          >
            {name}
            {marks?.[name]}
          </button>
        ))}
      </div>
      {names.map((name, index) => (
        <div
          key={name}
          class="stack"
          role="tabpanel"
          id={`${id}-panel-${index}`}
          aria-labelledby={`${id}-${index}`}
          hidden={name !== current}
        >
          {seen.has(name) && panels[name]}
        </div>
      ))}
    </div>
  );
}
