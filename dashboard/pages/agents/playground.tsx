import { MessagesSquare } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Output } from '../../../sdk/contracts/operations.ts';
import { mountAgent } from '../../../sdk/widget/mount-agent.ts';
import { Form, Submit, TextField } from '../../../widget/ui/form.tsx';
import { Empty } from '../../../widget/ui/states.tsx';
import { Card, Notice } from '../../../widget/ui/surfaces.tsx';
import { useSession } from '../../api.ts';
import { pathTo } from '../../parts/links.tsx';
import { TenantField } from '../../parts/list.tsx';
import type { AgentProps } from './types.ts';

const RENEW_BEFORE_MS = 60_000;

/** The real widget. It always talks as the signed-in member, so it never opens a customer's own conversations. */
export function Playground({
  agent: { agentId, publishedRevision, latestRevision },
}: Pick<AgentProps, 'agent'>): VNode {
  const { call, person } = useSession();
  const container = useRef<HTMLDivElement>(null);
  const [widget, setWidget] = useState<Awaited<ReturnType<typeof mountAgent>>>();
  const [conversationId, setConversationId] = useState<string>();
  useEffect(() => () => widget?.destroy(), [widget]);

  async function start({ tenantId = '', email }: Record<string, string>): Promise<void> {
    let minted: Output<'user-token'> | undefined;
    async function getAccessToken(): Promise<string> {
      if (!minted || Date.parse(minted.expiresAt) < Date.now() + RENEW_BEFORE_MS) {
        minted = await call('user-token', {
          agentId,
          tenantId: tenantId.trim(),
          endUser: { id: person.id, email },
        });
      }
      return minted.token;
    }
    await getAccessToken();
    const mounted = await mountAgent({
      baseUrl: location.origin,
      agentId,
      authorization: { getAccessToken },
      container: container.current!,
      onTurnEnd: (turn) => setConversationId(turn.conversationId),
    });
    setWidget(mounted);
    setConversationId(undefined);
    if (mounted.refusal) throw new Error(mounted.refusal.message);
  }

  return (
    <div class="split">
      <div class="card playground">
        <div ref={container} hidden={!widget?.available} />
        {!widget?.available && (
          <Empty icon={MessagesSquare} title="Talk to the agent">
            Choose a tenant, and the chat that your users see opens here.
          </Empty>
        )}
      </div>
      <div class="stack">
        <Card title="Talk as" note="Tools run for real, with the tenant's credentials.">
          <Form onSubmit={start}>
            <TenantField note="One that has access to the agent." />
            <TextField label="Email" name="email" type="email" defaultValue={person.email} required />
            <Submit disabled={publishedRevision === null}>Open the chat</Submit>
          </Form>
        </Card>
        {publishedRevision !== latestRevision && (
          <Notice tone="warn">
            The chat uses only what is published.{' '}
            <a href={`${pathTo('agents', agentId)}/review`}>Review revision {latestRevision}</a>
          </Notice>
        )}
        {conversationId && (
          <a class="button" href={pathTo('conversations', conversationId)}>
            See this conversation's timeline
          </a>
        )}
      </div>
    </div>
  );
}
