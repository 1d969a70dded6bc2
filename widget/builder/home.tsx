import { Blocks, ChevronRight, Plus, Wrench } from 'lucide-preact';
import type { VNode } from 'preact';
import type { ImplementationSummary, SharedConnection } from '../../sdk/contracts/draft.ts';
import { useQuery } from '../ui/async.ts';
import { Button } from '../ui/button.tsx';
import { formatCount } from '../ui/format.ts';
import { Empty, Loaded } from '../ui/states.tsx';
import { Card, Emblem } from '../ui/surfaces.tsx';
import { useBuilder } from './context.ts';
import { ConnectionBadge, ToolBadge } from './parts/badges.tsx';

function Row({
  tool,
  badge,
  onOpen,
}: {
  tool: ImplementationSummary;
  badge: VNode;
  onOpen(id: string): void;
}): VNode {
  const { id, metadata, resources } = tool;
  return (
    <li>
      <button type="button" class="entry" onClick={() => onOpen(id)}>
        <Emblem icon={tool.shared ? Blocks : Wrench} />
        <span class="grow">
          <strong class="truncate">{metadata.name}</strong>
          <span class="muted small truncate">
            {[formatCount(resources.length, 'tool'), metadata.description].filter(Boolean).join(' · ')}
          </span>
        </span>
        {badge}
        <ChevronRight class="muted" />
      </button>
    </li>
  );
}

interface HomeProps {
  onCreate(): void;
  onOpen(id: string): void;
  onConnect(id: string): void;
}

export function Home({ onCreate, onOpen, onConnect }: HomeProps): VNode {
  const { call, isShared } = useBuilder();
  const query = useQuery(
    (signal) =>
      Promise.all([
        call('list', { drafts: true }, signal),
        isShared ? ([] as SharedConnection[]) : call('connections/list', {}, signal),
      ]),
    [],
  );
  const create = (
    <Button variant="primary" icon={Plus} onClick={onCreate}>
      New tool
    </Button>
  );
  return (
    <Loaded query={query}>
      {([own, shared]) => (
        <>
          {own.length === 0 ? (
            <Card flush>
              <Empty icon={Wrench} tone="accent" title="No tools yet" action={create}>
                A tool lets your agent look things up or make changes in another service. You test it first,
                and you need no code.
              </Empty>
            </Card>
          ) : (
            <Card
              flush
              title={isShared ? 'Shared tools' : 'Your tools'}
              note={
                isShared
                  ? 'Every tenant can connect the published ones.'
                  : 'Your agent can use the published ones.'
              }
              actions={create}
            >
              <ul class="divided">
                {own.map((tool) => (
                  <Row key={tool.id} tool={tool} badge={<ToolBadge {...tool} />} onOpen={onOpen} />
                ))}
              </ul>
            </Card>
          )}
          {shared.length > 0 && (
            <Card
              flush
              title="Ready-made tools"
              note="Already built and tested. Connect one with your own account."
            >
              <ul class="divided">
                {shared.map((tool) => (
                  <Row key={tool.id} tool={tool} badge={<ConnectionBadge {...tool} />} onOpen={onConnect} />
                ))}
              </ul>
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
