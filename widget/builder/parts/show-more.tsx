import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from '../../ui/button.tsx';
import { formatNumber } from '../../ui/format.ts';

const STEP = 100;

/** The rows of a list that may be long, drawn a part at a time. */
export function ShowMore<Item>({
  items,
  first,
  children,
}: {
  items: Item[];
  first: number;
  children(item: Item): VNode;
}): VNode {
  const [count, setCount] = useState(first);
  const hidden = items.length - count;
  return (
    <>
      {items.slice(0, count).map(children)}
      {hidden > 0 && (
        <li class="more">
          <Button variant="quiet" size="small" onClick={() => setCount(count + STEP)}>
            Show {formatNumber(Math.min(hidden, STEP))} more
          </Button>
        </li>
      )}
    </>
  );
}
