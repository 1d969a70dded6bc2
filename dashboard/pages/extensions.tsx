import { Blocks, Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import type { Capabilities, Constraints, Contract } from '../../sdk/contracts/extension.ts';
import { CodeBlock, Disclosure, Facts, JsonBlock } from '../../widget/ui/data.tsx';
import { FormButton } from '../../widget/ui/dialog.tsx';
import { Checkbox, SelectField, TextField } from '../../widget/ui/form.tsx';
import { formatDuration, formatNumber } from '../../widget/ui/format.ts';
import { Empty } from '../../widget/ui/states.tsx';
import { Badge, Card } from '../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../api.ts';
import { pathTo } from '../parts/links.tsx';
import { List, SearchFilter, useSearched } from '../parts/list.tsx';
import { Page, RecordPage, type PageProps } from '../parts/page.tsx';
import { snippets } from '../parts/snippets.ts';
import { ToolList } from './tools/list.tsx';

const usageNames = { 'ai-tools': 'AI tools', rule: 'Rule', action: 'Action' };
const capabilityNames: Record<keyof Capabilities, string> = {
  multipleTools: 'Several tools',
  externalHttp: 'HTTP requests',
  secrets: 'Secrets',
  dynamicConfig: 'Config fields',
};
const limitNames: Record<keyof Constraints, string> = {
  maxResources: 'Tools',
  maxHttpCalls: 'Requests per run',
  cpuMs: 'CPU time (ms)',
  timeoutMs: 'Run time (ms)',
  memoryMb: 'Memory (MiB)',
};
const capabilityKeys = Object.keys(capabilityNames) as (keyof Capabilities)[];
const limitKeys = Object.keys(limitNames) as (keyof Constraints)[];

function DefineExtension(): VNode {
  const { call } = useSession();
  const { route } = useLocation();
  const [usage, setUsage] = useState<Contract['usage']>('ai-tools');
  const [capabilities, setCapabilities] = useState<Capabilities>({
    multipleTools: true,
    externalHttp: true,
    secrets: true,
    dynamicConfig: true,
  });
  async function define({ key = '', description }: Record<string, string>): Promise<void> {
    const contract = await call('define', {
      key: key.trim(),
      description: description || undefined,
      usage,
      capabilities,
    });
    route(pathTo('extensions', contract.key));
  }
  return (
    <FormButton
      variant="primary"
      icon={Plus}
      text="Define extension"
      submit="Define"
      title="Define an extension"
      onSubmit={define}
    >
      <TextField
        label="Key"
        name="key"
        placeholder="custom-tools"
        note="Only its limits can change later."
        required
      />
      <TextField label="Description" name="description" />
      <SelectField label="Usage" options={usageNames} value={usage} onValue={setUsage} />
      <fieldset class="stack tight">
        <legend>Its implementations may have</legend>
        {capabilityKeys.map((flag) => (
          <Checkbox
            key={flag}
            label={capabilityNames[flag]}
            checked={capabilities[flag]}
            onValue={(isOn) => setCapabilities({ ...capabilities, [flag]: isOn })}
          />
        ))}
      </fieldset>
    </FormButton>
  );
}

export function ExtensionsPage(): VNode {
  const { can } = useSession();
  return (
    <Page
      title="Extensions"
      note="The places where customers add tools, each with a contract for what those may do."
      actions={can('account') && <DefineExtension />}
    >
      <List
        label="Extensions"
        query={useSearched(
          useOperation('extensions/list', {}),
          ({ key, description = '' }) => `${key} ${description}`,
        )}
        filters={<SearchFilter label="Search extensions" />}
        rowKey={({ key }) => key}
        href={({ key }) => pathTo('extensions', key)}
        columns={[
          { title: 'Key', cell: ({ key }) => key },
          { title: 'Usage', cell: ({ usage }) => usageNames[usage] },
          {
            title: 'Capabilities',
            cell: ({ capabilities }) => (
              <span class="muted">
                {capabilityKeys
                  .filter((flag) => capabilities[flag])
                  .map((flag) => capabilityNames[flag])
                  .join(', ') || 'None'}
              </span>
            ),
          },
          { title: 'Tool limit', end: true, cell: ({ constraints }) => constraints.maxResources },
          {
            title: 'Time limit',
            end: true,
            cell: ({ constraints }) => formatDuration(constraints.timeoutMs),
          },
        ]}
        empty={
          <Empty icon={Blocks} title="No extensions yet" action={<CodeBlock text={snippets.define} />}>
            Define one here, or when your backend starts.
          </Empty>
        }
      />
    </Page>
  );
}

function EditLimits({ contract, onSaved }: { contract: Contract; onSaved(): void }): VNode {
  const { call } = useSession();
  function save(values: Record<string, string>): Promise<void> {
    const constraints = Object.fromEntries(
      limitKeys.map((limit) => [limit, Number(values[`constraints.${limit}`])]),
    );
    return call('set-limits', { extensionKey: contract.key, constraints }).then(onSaved);
  }
  return (
    <FormButton text="Edit limits" submit="Save" title="Edit the limits" onSubmit={save}>
      <div class="columns">
        {limitKeys.map((limit) => (
          <TextField
            key={limit}
            label={limitNames[limit]}
            name={`constraints.${limit}`}
            type="number"
            defaultValue={String(contract.constraints[limit])}
            required
          />
        ))}
      </div>
    </FormButton>
  );
}

export function ExtensionPage({ id }: PageProps): VNode {
  const { can } = useSession();
  const query = useOperation('extensions/list', {});
  return (
    <RecordPage
      noun="Extension"
      parent={['Extensions', '/extensions']}
      query={{ ...query, data: query.data && (query.data.find(({ key }) => key === id) ?? null) }}
    >
      {(contract) => (
        <Page
          title={id}
          parent={['Extensions', '/extensions']}
          note={contract.description}
          badges={<Badge>{usageNames[contract.usage]}</Badge>}
          actions={can('account') && <EditLimits contract={contract} onSaved={query.reload} />}
        >
          <div class="columns">
            <Card title="Capabilities">
              <Facts
                items={Object.fromEntries(
                  capabilityKeys.map((flag) => [
                    capabilityNames[flag],
                    contract.capabilities[flag] ? (
                      <Badge tone="good">Granted</Badge>
                    ) : (
                      <Badge>Not granted</Badge>
                    ),
                  ]),
                )}
              />
            </Card>
            <Card title="Limits">
              <Facts
                items={Object.fromEntries(
                  limitKeys.map((limit) => [limitNames[limit], formatNumber(contract.constraints[limit])]),
                )}
              />
            </Card>
          </div>
          <Disclosure summary="View the saved contract">
            <JsonBlock value={contract} />
          </Disclosure>
          <ToolList extensionKey={id} />
        </Page>
      )}
    </RecordPage>
  );
}
