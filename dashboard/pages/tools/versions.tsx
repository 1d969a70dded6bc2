import { History } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Request } from '../../../sdk/contracts/operations.ts';
import { CodeBlock, Disclosure, JsonBlock, Table, Time } from '../../../widget/ui/data.tsx';
import { DialogButton, FormButton } from '../../../widget/ui/dialog.tsx';
import { Empty, Loaded } from '../../../widget/ui/states.tsx';
import { Badge, Card } from '../../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../../api.ts';
import { targetOf, type DraftProps } from './target.ts';

function Version(target: Request<'versions/get'>): VNode {
  return (
    <Loaded query={useOperation('versions/get', target)}>
      {({ artifact: { code, ...artifact }, config }) => (
        <>
          <CodeBlock text={code} />
          <Disclosure summary="Config and artifact">
            <JsonBlock value={{ config, artifact }} />
          </Disclosure>
        </>
      )}
    </Loaded>
  );
}

export function VersionsTab({ draft, onChange }: DraftProps): VNode {
  const { call, can } = useSession();
  const target = targetOf(draft);
  const actionsFor = (version: number): VNode => (
    <div class="row end">
      {can('build') && version !== draft.version && (
        <FormButton
          size="small"
          text="Roll back"
          title={`Roll back to version ${version}?`}
          onSubmit={() =>
            call('rollback', { ...target, version, expectedRevision: draft.revision }).then(onChange)
          }
        >
          <p>Runs use it from this moment. The draft and the other versions stay as they are.</p>
        </FormButton>
      )}
      <DialogButton size="small" text="View" title={`Version ${version}`}>
        {() => <Version {...target} version={version} />}
      </DialogButton>
    </div>
  );
  return (
    <Card flush>
      <Loaded query={useOperation('versions', target)}>
        {(versions) =>
          versions.length === 0 ? (
            <Empty icon={History} title="Nothing is published yet">
              A draft can be published once each of its tools has passed a test.
            </Empty>
          ) : (
            <Table
              label="Versions"
              rows={versions}
              rowKey={({ version }) => version}
              columns={[
                {
                  title: 'Version',
                  cell: ({ version }) => (
                    <div class="row">
                      <strong>Version {version}</strong>
                      {version === draft.version && <Badge tone="good">Current</Badge>}
                    </div>
                  ),
                },
                { title: 'Name', cell: ({ metadata }) => metadata.name },
                {
                  title: 'Config',
                  cell: ({ config }) =>
                    Object.entries(config)
                      .map(([key, value]) => `${key}: ${value}`)
                      .join(', ') || null,
                },
                { title: 'Published', end: true, cell: ({ publishedAt }) => <Time value={publishedAt} /> },
                { title: 'Actions', untitled: true, end: true, cell: ({ version }) => actionsFor(version) },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
