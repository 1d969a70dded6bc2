import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useEffect, useState } from 'preact/hooks';
import type { AgentDefinition } from '../../../sdk/contracts/agent.ts';
import { FormButton } from '../../../widget/ui/dialog.tsx';
import { useOperation, useSession } from '../../api.ts';
import { Id, pathTo } from '../../parts/links.tsx';
import { Page, RecordPage, Tabs, type PageProps } from '../../parts/page.tsx';
import { ConversationList } from '../conversations.tsx';
import { AccessTab } from './access.tsx';
import { DefinitionTab } from './definition.tsx';
import { AgentStatus } from './list.tsx';
import { Playground } from './playground.tsx';
import { ReviewTab, RevisionsTab } from './review.tsx';

function DeleteAgent({ agentId }: { agentId: string }): VNode {
  const { call } = useSession();
  const { route } = useLocation();
  return (
    <FormButton
      variant="danger"
      text="Delete"
      title={`Delete ${agentId}?`}
      onSubmit={() => call('agents/delete', { agentId }).then(() => route('/agents'))}
    >
      <p>
        Nobody can talk to it any more, and its revisions and access settings go with it. This cannot be
        undone.
      </p>
    </FormButton>
  );
}

export function AgentPage({ id: agentId, tab }: PageProps): VNode {
  const { can } = useSession();
  const query = useOperation('agents/get', { agentId });
  // Kept here, so that a look at another tab loses no edits.
  const [edited, setEdited] = useState<AgentDefinition>();
  useEffect(() => {
    const warn = (event: Event): void => edited && event.preventDefault();
    addEventListener('beforeunload', warn);
    return () => removeEventListener('beforeunload', warn);
  }, [edited]);
  return (
    <RecordPage noun="Agent" parent={['Agents', '/agents']} query={query}>
      {(agent) => (
        <Page
          title={agent.name}
          parent={['Agents', '/agents']}
          badges={<AgentStatus {...agent} />}
          note={<Id value={agentId} />}
          actions={can('account') && <DeleteAgent agentId={agentId} />}
        >
          <Tabs
            base={pathTo('agents', agentId)}
            tab={tab}
            tabs={{
              Definition: (
                <DefinitionTab agent={agent} edited={edited} onEdit={setEdited} onChange={query.reload} />
              ),
              Review: <ReviewTab agent={agent} onChange={query.reload} />,
              Access: <AccessTab agent={agent} onChange={query.reload} />,
              Playground: can('execute') && <Playground agent={agent} />,
              Conversations: can('support') && <ConversationList agentId={agentId} />,
              Revisions: <RevisionsTab agent={agent} onChange={query.reload} />,
            }}
          />
        </Page>
      )}
    </RecordPage>
  );
}
