import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { useChat } from '../context.ts';
import { useFollow } from '../use-follow.ts';
import { Composer } from './composer.tsx';
import { Icon, IconButton } from './icon.tsx';
import { Notice } from './notice.tsx';
import { Step, TurnView, type TurnProps } from './turn.tsx';

function Welcome({ onStart }: { onStart(text: string): void }): VNode {
  const { strings, options } = useChat();
  return (
    <div class="welcome">
      <div class="mark">
        <Icon name="spark" />
      </div>
      <h3>{strings.greeting}</h3>
      <p>{strings.introduction}</p>
      {options.starters?.map((text) => (
        <button class="row starter" onClick={() => onStart(text)}>
          <span class="grow">
            <bdi>{text}</bdi>
          </span>
          <Icon name="next" />
        </button>
      ))}
    </div>
  );
}

/** Preact skips an element that it has seen, so a stream renders only its own turn. */
function StableTurn(props: TurnProps): VNode {
  return useMemo(() => <TurnView {...props} />, [props.turn, props.next?.input, props.decisions]);
}

export function Conversation({ field }: { field: RefObject<HTMLTextAreaElement | null> }): VNode {
  const { strings, session } = useChat();
  const { turns, decisions, loading, notice, earlierCursor } = session.state;
  const { scroller, isFollowing, follow } = useFollow();
  useLayoutEffect(follow, [turns.at(-1)?.key]);

  function start(text: string): void {
    void session.send(text);
    field.current!.focus();
  }

  async function showEarlier(): Promise<void> {
    const element = scroller.current!;
    const fromEnd = element.scrollHeight - element.scrollTop;
    await session.loadEarlier();
    requestAnimationFrame(() => (element.scrollTop = element.scrollHeight - fromEnd));
  }

  return (
    <>
      <div
        ref={scroller}
        class="scroller"
        role="log"
        aria-live="off"
        aria-label={strings.transcript}
        tabIndex={0}
      >
        <div class={turns.length > 0 || loading ? 'column turns' : 'column centered'}>
          {earlierCursor && (
            <button class="button earlier" onClick={showEarlier}>
              {strings.earlier}
            </button>
          )}
          {loading === 'running' && <Step icon="spinner">{strings.loading}</Step>}
          {loading === 'failed' && <Notice name="offline" isFailure onRetry={() => session.reconnect()} />}
          {turns.length === 0 && !loading && <Welcome onStart={start} />}
          {turns.map((turn, index) => (
            <StableTurn
              key={turn.key}
              turn={turn}
              next={turns[index + 1]}
              decisions={turns[index + 1] ? undefined : decisions}
            />
          ))}
        </div>
      </div>
      <div class="column foot">
        {!isFollowing && turns.length > 0 && (
          <IconButton class="icon jump" icon="down" label={strings.latest} onClick={follow} />
        )}
        <div role="alert">{notice && <Notice name={notice} isFailure />}</div>
        <Composer field={field} />
      </div>
    </>
  );
}
