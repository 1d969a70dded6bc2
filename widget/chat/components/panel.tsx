import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useChat, type Chat } from '../context.ts';
import { titleOf } from '../labels.ts';
import { noticeFor } from '../session/failures.ts';
import { answerOf, isRunning } from '../session/turn.ts';
import { Conversation } from './conversation.tsx';
import { History } from './history.tsx';
import { Icon, IconButton } from './icon.tsx';

/** A screen reader hears an answer once, when it is whole, and not word by word. */
function announcement({ session, strings }: Chat): string {
  const turn = session.state.turns.at(-1);
  if (!turn || turn.key !== session.state.watchedKey) return '';
  const { response, connection } = turn;
  if (!response || isRunning(response))
    return strings[connection === 'live' ? 'thinking' : (connection ?? 'thinking')];
  if (response.status === 'cancelled') return strings.stopped;
  if (response.error) return strings[noticeFor(response.error)];
  const approvals = response.output.map((item) =>
    item.type === 'mcp_approval_request' ? ` ${strings.approvalNeeded}: ${titleOf(item)}` : '',
  );
  return answerOf(turn).replace(/[*`#|]|-{3,}/g, '') + approvals.join('');
}

export function Panel({ title, onClose }: { title: string; onClose?: () => void }): VNode {
  const chat = useChat();
  const { strings, session } = chat;
  const [isHistory, setHistory] = useState(false);
  const [isDropping, setDropping] = useState(false);
  const field = useRef<HTMLTextAreaElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const hadFocus = useRef(false);

  // A button that is used and then removed, such as Approve, would leave the keyboard at the top of the page.
  const root = content.current?.getRootNode() as ShadowRoot | undefined;
  hadFocus.current = Boolean(root?.activeElement);
  useLayoutEffect(() => {
    if (hadFocus.current && !root!.activeElement) field.current?.focus();
  });

  function onDrag(event: DragEvent): void {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    setDropping(event.type === 'dragover');
    if (event.type === 'drop') void session.attach([...event.dataTransfer.files]);
  }

  function startOver(): void {
    session.reset();
    setHistory(false);
    requestAnimationFrame(() => field.current?.focus());
  }

  return (
    <div
      ref={content}
      class={isDropping ? 'content dropping' : 'content'}
      onDragOver={onDrag}
      onDragLeave={onDrag}
      onDrop={onDrag}
    >
      <div class="head">
        <div class="mark">
          <Icon name="spark" />
        </div>
        <h2 class="clip">{isHistory ? strings.history : title}</h2>
        <IconButton
          icon="history"
          label={strings.history}
          pressed={isHistory}
          onClick={() => setHistory(!isHistory)}
        />
        <IconButton icon="compose" label={strings.newConversation} onClick={startOver} />
        {onClose && <IconButton icon="close" label={strings.close} onClick={onClose} />}
      </div>
      {isHistory ? (
        <History key={session.state.scope} onDone={() => setHistory(false)} />
      ) : (
        <Conversation field={field} />
      )}
      <div class="unseen" role="status">
        {announcement(chat)}
      </div>
    </div>
  );
}
