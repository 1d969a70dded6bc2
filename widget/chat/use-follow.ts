import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const NEAR_END_PX = 24;

interface Follow {
  scroller: RefObject<HTMLDivElement | null>;
  isFollowing: boolean;
  follow(): void;
}

/** Keeps a scroller at its end as its content grows, until the reader scrolls up. */
export function useFollow(): Follow {
  const scroller = useRef<HTMLDivElement>(null);
  const position = useRef({ isFollowing: true, top: 0 }).current;
  const [isFollowing, setFollowing] = useState(true);

  function follow(): void {
    const element = scroller.current!;
    element.scrollTop = element.scrollHeight;
    position.top = element.scrollTop;
    setFollowing((position.isFollowing = true));
  }

  useLayoutEffect(() => {
    const element = scroller.current!;
    function track(): void {
      const gap = element.scrollHeight - element.clientHeight - element.scrollTop;
      // Content that shrinks also moves the position up, but leaves no gap.
      if (element.scrollTop < position.top && gap > 1) position.isFollowing = false;
      else if (gap < (element.scrollTop > position.top ? NEAR_END_PX : 1)) position.isFollowing = true;
      position.top = element.scrollTop;
      setFollowing(position.isFollowing);
    }
    const observer = new ResizeObserver(() => {
      // The scroll event for a move just made may not have fired yet.
      track();
      if (position.isFollowing) follow();
    });
    observer.observe(element);
    observer.observe(element.firstElementChild!);
    element.addEventListener('scroll', track);
    return () => observer.disconnect();
  }, []);

  return { scroller, isFollowing, follow };
}
