import { Hammer } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import { useQuery } from '../../../widget/ui/async.ts';
import { DialogButton } from '../../../widget/ui/dialog.tsx';
import { Form, SelectField, Submit } from '../../../widget/ui/form.tsx';
import { Loaded } from '../../../widget/ui/states.tsx';
import { useOperation, useSession } from '../../api.ts';
import { link, pathTo, TenantLink, useFilters } from '../../parts/links.tsx';
import { TenantField } from '../../parts/list.tsx';
import { Page, type PageProps } from '../../parts/page.tsx';

interface Place {
  extensionKey?: string;
  tenantId?: string | null;
}

export function builderLink(extensionKey: string, tenantId?: string | null, open?: string): string {
  return link(pathTo('tools/builder', extensionKey), { tenant: tenantId, open });
}

function ChoosePlace({ extensionKey, tenantId, keys }: Place & { keys: string[] }): VNode {
  const { route } = useLocation();
  const [chosen, setChosen] = useState(extensionKey ?? keys[0]);
  if (!chosen)
    return (
      <p>
        Tools belong to an extension, so <a href="/extensions">define one</a> first.
      </p>
    );
  return (
    <Form onSubmit={(values) => route(builderLink(chosen, values.tenantId?.trim()))}>
      <SelectField
        label="Extension"
        options={Object.fromEntries(keys.map((key) => [key, key]))}
        value={chosen}
        onValue={setChosen}
      />
      <TenantField
        optional
        initial={tenantId ?? ''}
        note="Leave it empty to build tools that every tenant can connect."
      />
      <Submit>Open the builder</Submit>
    </Form>
  );
}

function Places(place: Place): VNode {
  return (
    <Loaded query={useOperation('extensions/list', {})}>
      {(contracts) => <ChoosePlace {...place} keys={contracts.map(({ key }) => key)} />}
    </Loaded>
  );
}

export function BuildButton(place: Place): VNode {
  return (
    <DialogButton variant="primary" icon={Hammer} text="Build tools" title="Build tools">
      {() => <Places {...place} />}
    </DialogButton>
  );
}

/** The same builder that a host embeds for its customers. Its code is fetched on the first visit. */
export function BuilderPage({ id: extensionKey }: PageProps): VNode {
  const { call } = useSession();
  const { route } = useLocation();
  const [{ tenant: tenantId, open }] = useFilters();
  const code = useQuery(() => import('../../../widget/builder/tool-builder.tsx'), []);
  return (
    <Page
      title="Tool builder"
      note={
        <p>
          <TenantLink id={tenantId ?? null} /> in{' '}
          <a href={pathTo('extensions', extensionKey)}>{extensionKey}</a>
        </p>
      }
    >
      <Loaded query={code}>
        {({ ToolBuilder }) => (
          <ToolBuilder
            call={call}
            scope={{ extensionKey, tenantId }}
            implementationId={open}
            onNavigate={(id) => route(builderLink(extensionKey, tenantId, id))}
          />
        )}
      </Loaded>
    </Page>
  );
}
