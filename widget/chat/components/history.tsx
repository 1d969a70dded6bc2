import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Conversation } from '../../../sdk/contracts/operations/conversations.ts';
import { useChat } from '../context.ts';
import { noticeFor, type Notice as NoticeName } from '../session/failures.ts';
import { IconButton } from './icon.tsx';
import { Notice } from './notice.tsx';

export function History({ onDone }: { onDone(): void }): VNode {
  const { strings, locale, session, options } = useChat();
  const [list, setList] = useState<{ items: Conversation[]; nextCursor?: string | null }>();
  const [failure, setFailure] = useState<NoticeName>();
  const [doomed, setDoomed] = useState<string>();
  const dates = new Intl.DateTimeFormat(locale, { dateStyle: 'medium', timeStyle: 'short' });
  const fail = (error: unknown): void => setFailure(noticeFor(error));

  function load(cursor?: string): void {
    setFailure(undefined);
    session.api
      .call('conversations/list', { agentId: options.agentId, limit: 30, cursor })
      .then((page) => setList({ ...page, items: [...(cursor ? list!.items : []), ...page.items] }), fail);
  }
  useEffect(() => load(), []);

  async function remove(conversationId: string): Promise<void> {
    await session.api.call('conversations/delete', { conversationId });
    if (conversationId === session.state.conversationId) session.show();
    setList((current) => ({ ...current, items: current!.items.filter(({ id }) => id !== conversationId) }));
  }

  function choose(id: string): void {
    if (id !== session.state.conversationId) session.show(id);
    onDone();
  }

  return (
    <div class="scroller past">
      {failure && <Notice name={failure} isFailure onRetry={() => load()} />}
      {!failure && !list?.items.length && <p class="empty">{list ? strings.noHistory : strings.loading}</p>}
      <ul class="column">
        {list?.items.map(({ id, title, updatedAt }) => (
          <li class="row" key={id}>
            <button
              class="grow"
              aria-current={id === session.state.conversationId}
              onClick={() => choose(id)}
            >
              <span class="clip">
                <bdi>{title ?? strings.newConversation}</bdi>
              </span>
              <small>{dates.format(new Date(updatedAt))}</small>
            </button>
            {doomed === id ? (
              <button
                class="button bad"
                ref={(button) => button?.focus()}
                onBlur={() => setDoomed(undefined)}
                onClick={() => remove(id).catch(fail)}
              >
                {strings.delete}
              </button>
            ) : (
              <IconButton
                icon="trash"
                label={`${strings.delete}: ${title ?? ''}`}
                onClick={() => setDoomed(id)}
              />
            )}
          </li>
        ))}
      </ul>
      {list?.nextCursor && (
        <button class="button earlier" onClick={() => load(list.nextCursor!)}>
          {strings.earlier}
        </button>
      )}
    </div>
  );
}
