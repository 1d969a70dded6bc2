import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { SharedConnection } from '../../sdk/contracts/draft.ts';
import { useQuery } from '../ui/async.ts';
import { FormButton } from '../ui/dialog.tsx';
import { PermissionList } from '../ui/permissions.tsx';
import { Loaded } from '../ui/states.tsx';
import { Card } from '../ui/surfaces.tsx';
import { useBuilder } from './context.ts';
import { ConnectionBadge } from './parts/badges.tsx';
import { Back, Heading } from './parts/heading.tsx';
import { ToolList } from './parts/tool-list.tsx';
import { useLatest } from './parts/use-latest.ts';
import { needsSetup, Setup } from './setup.tsx';

function ConnectionDetail({
  initial,
  read,
}: {
  initial: SharedConnection;
  read(): Promise<SharedConnection>;
}): VNode {
  const { call, report } = useBuilder();
  const [connection, refresh] = useLatest(initial, read);
  const [grantRound, setGrantRound] = useState(0);
  const { id, metadata, resources, setup, connected } = connection;
  const wasConnected = useRef(connected);
  useEffect(() => {
    if (connected !== wasConnected.current) report(connected ? 'connected' : 'disconnected', id);
    wasConnected.current = connected;
  }, [connected]);
  return (
    <>
      <Heading
        title={metadata.name}
        note={metadata.description}
        badges={<ConnectionBadge {...connection} round={grantRound} />}
      >
        {connected && needsSetup(setup) && (
          <FormButton
            variant="danger"
            text="Disconnect"
            title={`Disconnect ${metadata.name}?`}
            onSubmit={() => call('connections/delete', { implementationId: id }).then(refresh)}
          >
            <p>
              Your agent stops using these tools, and the credentials that you saved for them are deleted.
            </p>
          </FormButton>
        )}
      </Heading>
      <div class="stack">
        <Setup
          isConnection
          target={connection}
          refresh={refresh}
          onGrant={() => setGrantRound((round) => round + 1)}
        />
        <Card flush title="What your agent can do">
          <ToolList resources={resources} />
        </Card>
        <Card title="Permissions">
          <PermissionList permissions={setup.permissions} fields={setup.schema} />
        </Card>
      </div>
    </>
  );
}

/** One of the account's shared implementations, as a tenant connects it. */
export function ConnectionScreen({ id, onBack }: { id: string; onBack(): void }): VNode {
  const { call } = useBuilder();
  async function read(): Promise<SharedConnection> {
    const found = (await call('connections/list', {})).find((connection) => connection.id === id);
    if (!found) throw new Error('This tool is no longer offered.');
    return found;
  }
  return (
    <>
      <Back onBack={onBack} />
      <Loaded query={useQuery(read, [id])}>
        {(initial) => <ConnectionDetail initial={initial} read={read} />}
      </Loaded>
    </>
  );
}
