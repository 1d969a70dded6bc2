import { Activity, RefreshCw } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Draft } from '../../../sdk/contracts/draft.ts';
import type { Output } from '../../../sdk/contracts/operations.ts';
import { useQuery } from '../../ui/async.ts';
import { Button } from '../../ui/button.tsx';
import { Disclosure, Time } from '../../ui/data.tsx';
import { ExecutionErrorView } from '../../ui/execution-error.tsx';
import { formatDuration } from '../../ui/format.ts';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Badge, Card } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import { Mark } from '../parts/mark.tsx';
import { ShowMore } from '../parts/show-more.tsx';

type Execution = Output<'executions'>[number];

const SHOWN = 100;
const modes: Record<Execution['mode'], string> = {
  run: 'Run',
  agent: 'Agent',
  test: 'Test',
  connection: 'Test',
};

function Call({ execution, name }: { execution: Execution; name: string }): VNode {
  const { state, ok, mode, error, startedAt, durationMs } = execution;
  return (
    <li>
      <div class="row">
        {state === 'sent' ? (
          <Mark progress="running" label="Running:" />
        ) : (
          <Mark progress={ok ? 'passed' : 'failed'} label={ok ? 'Succeeded:' : 'Failed:'} />
        )}
        <span class="grow truncate">{name}</span>
        <span class="muted small">
          {state === 'done' && `${formatDuration(durationMs)} · `}
          <Time value={startedAt} />
        </span>
        <Badge>{modes[mode]}</Badge>
      </div>
      {error && (
        <Disclosure summary="What went wrong">
          <ExecutionErrorView error={error} />
        </Disclosure>
      )}
    </li>
  );
}

export function ActivityTab({ draft }: { draft: Draft }): VNode {
  const { call } = useBuilder();
  const query = useQuery(
    (signal) => call('executions', { implementationId: draft.id, limit: SHOWN }, signal),
    [],
  );
  const nameOf = ({ resource }: Execution): string =>
    draft.resources.find(({ key }) => key === resource)?.name ?? resource ?? 'Connection';
  return (
    <Card
      flush
      title="Activity"
      note={`The latest ${SHOWN} calls and tests.`}
      actions={
        <Button size="small" icon={RefreshCw} busy={query.loading} onClick={query.reload}>
          Refresh
        </Button>
      }
    >
      <Loaded query={query}>
        {(executions) =>
          executions.length === 0 ? (
            <Empty icon={Activity} heading="h3" title="No calls yet">
              Your tests and the agent's calls show here.
            </Empty>
          ) : (
            <ul class="divided padded">
              <ShowMore items={executions} first={20}>
                {(execution) => <Call key={execution.id} execution={execution} name={nameOf(execution)} />}
              </ShowMore>
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
