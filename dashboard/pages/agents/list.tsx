import { Bot, Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Output } from '../../../sdk/contracts/operations.ts';
import { Time } from '../../../widget/ui/data.tsx';
import { FormButton } from '../../../widget/ui/dialog.tsx';
import { TextArea, TextField } from '../../../widget/ui/form.tsx';
import { Empty } from '../../../widget/ui/states.tsx';
import { Badge } from '../../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../../api.ts';
import { pathTo } from '../../parts/links.tsx';
import { List, SearchFilter, useSearched } from '../../parts/list.tsx';
import { Page } from '../../parts/page.tsx';
import { describeAccess } from './access.tsx';

export function AgentStatus({
  latestRevision,
  publishedRevision,
}: Output<'agents/list'>['items'][number]): VNode {
  if (publishedRevision === null) return <Badge>Not published</Badge>;
  return (
    <div class="row">
      <Badge tone="good">Revision {publishedRevision}</Badge>
      {latestRevision > publishedRevision && <Badge tone="warn">Unpublished changes</Badge>}
    </div>
  );
}

function CreateAgent(): VNode {
  const { call } = useSession();
  const { route } = useLocation();
  async function create({
    agentId = '',
    name = '',
    instructions = '',
  }: Record<string, string>): Promise<void> {
    const saved = await call('agents/save', {
      agentId: agentId.trim(),
      name: name.trim() || undefined,
      instructions,
      expectedRevision: 0,
    });
    route(pathTo('agents', saved.agentId));
  }
  return (
    <FormButton
      variant="primary"
      icon={Plus}
      text="Create agent"
      submit="Create"
      title="Create an agent"
      onSubmit={create}
    >
      <TextField
        label="Id"
        name="agentId"
        placeholder="support"
        note="Your code names the agent by this, so it cannot change."
        required
      />
      <TextField label="Name" name="name" note="What users see in the chat." />
      <TextArea label="Instructions" name="instructions" required />
    </FormButton>
  );
}

export function AgentsPage(): VNode {
  const { can } = useSession();
  const query = useOperation('agents/list', { limit: 1000 });
  return (
    <Page
      title="Agents"
      note="Instructions and tools, offered to your customers' users."
      actions={can('account') && <CreateAgent />}
    >
      <List
        label="Agents"
        query={useSearched(
          { ...query, data: query.data?.items },
          ({ agentId, name }) => `${agentId} ${name}`,
        )}
        filters={<SearchFilter label="Search agents" />}
        rowKey={({ agentId }) => agentId}
        href={({ agentId }) => pathTo('agents', agentId)}
        columns={[
          { title: 'Agent', cell: ({ name }) => name },
          { title: 'Id', cell: ({ agentId }) => <code class="muted">{agentId}</code> },
          { title: 'Status', cell: (agent) => <AgentStatus {...agent} /> },
          { title: 'Default access', cell: ({ defaultAccess }) => describeAccess(defaultAccess) },
          { title: 'Changed', end: true, cell: ({ updatedAt }) => <Time value={updatedAt} /> },
        ]}
        empty={
          <Empty icon={Bot} title="No agents yet">
            Create one, review its actions, publish it, and try it in the playground.
          </Empty>
        }
      />
    </Page>
  );
}
