import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ImportReport } from '../../sdk/contracts/operations/openapi.ts';
import type { ToolChange } from '../../sdk/widget/mount-tool-builder.ts';
import { useQuery } from '../ui/async.ts';
import { Loaded } from '../ui/states.tsx';
import { ConnectionScreen } from './connection.tsx';
import { BuilderContext, withScope, type Builder, type Call, type Scope } from './context.ts';
import { NewTool } from './create/new-tool.tsx';
import { ToolScreen } from './detail/tool-screen.tsx';
import { Home } from './home.tsx';

export interface ToolBuilderProps {
  call: Call;
  /** Left out when `call` uses a builder token. */
  scope?: Scope;
  /** The implementation that is open. With none, the list shows. */
  implementationId?: string;
  onNavigate(implementationId: string | undefined): void;
  onChange?(change: ToolChange): void;
}

function Screens({
  implementationId,
  onNavigate,
}: Pick<ToolBuilderProps, 'implementationId' | 'onNavigate'>): VNode {
  const [isCreating, setCreating] = useState(false);
  const [connectionId, setConnectionId] = useState<string>();
  const [created, setCreated] = useState<{ id: string; report?: ImportReport }>();
  const back = (): void => {
    setCreating(false);
    setConnectionId(undefined);
    setCreated(undefined);
    onNavigate(undefined);
  };
  const finish = (id: string, report?: ImportReport): void => {
    setCreated({ id, report });
    setCreating(false);
    onNavigate(id);
  };

  // The button that led here is gone, so the focus goes to the new screen. The first one leaves it with the host.
  const screen = useRef<HTMLDivElement>(null);
  const place = `${implementationId ?? connectionId ?? isCreating}`;
  const lastPlace = useRef(place);
  useEffect(() => {
    if (lastPlace.current !== place) screen.current!.focus();
    lastPlace.current = place;
  }, [place]);

  function choose(): VNode {
    const report = created?.id === implementationId ? created?.report : undefined;
    if (implementationId)
      return <ToolScreen key={implementationId} id={implementationId} report={report} onBack={back} />;
    if (connectionId) return <ConnectionScreen id={connectionId} onBack={back} />;
    if (isCreating) return <NewTool onCreated={finish} onBack={back} />;
    return <Home onCreate={() => setCreating(true)} onOpen={onNavigate} onConnect={setConnectionId} />;
  }
  return (
    <div ref={screen} class="screen stack loose" tabIndex={-1}>
      {choose()}
    </div>
  );
}

function Scoped({ call: unscoped, scope, onChange, ...place }: ToolBuilderProps): VNode {
  const call = withScope(unscoped, scope);
  const start = useQuery(
    (signal) =>
      Promise.all([call('authoring/context', {}, signal), call('authoring/provider-status', {}, signal)]),
    [],
  );
  return (
    <Loaded query={start}>
      {([{ contract }, provider]) => {
        const builder: Builder = {
          call,
          contract,
          provider,
          isShared: !!scope && !scope.tenantId,
          storageKey: `tenon.builder.${contract.key}.${scope?.tenantId ?? ''}`,
          // Later, so that a fault in the host's function is not taken for a failed change.
          report: (type, implementationId) => queueMicrotask(() => onChange?.({ type, implementationId })),
        };
        return (
          <BuilderContext value={builder}>
            <Screens {...place} />
          </BuilderContext>
        );
      }}
    </Loaded>
  );
}

/** Everything from an idea or an API description to a published tool, for one tenant or for the account. */
export function ToolBuilder(props: ToolBuilderProps): VNode {
  return (
    <div class="builder">
      <Scoped key={JSON.stringify(props.scope)} {...props} />
    </div>
  );
}
