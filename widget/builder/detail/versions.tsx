import { History } from 'lucide-preact';
import type { VNode } from 'preact';
import { useQuery } from '../../ui/async.ts';
import { Time } from '../../ui/data.tsx';
import { FormButton } from '../../ui/dialog.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Badge, Card } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import { ShowMore } from '../parts/show-more.tsx';
import { Compare } from './compare.tsx';
import type { OpenTool } from './open-tool.ts';

function RollBack({ tool, version }: { tool: OpenTool; version: number }): VNode {
  const { call, report } = useBuilder();
  const verb = version < tool.draft.version! ? 'Roll back' : 'Switch';
  async function rollBack(): Promise<void> {
    await tool.after(call('rollback', { ...tool.target, version }));
    report('rolledBack', tool.draft.id);
  }
  return (
    <FormButton size="small" text={verb} title={`${verb} to version ${version}?`} onSubmit={rollBack}>
      <p>
        The agent uses version {version} at once, with the settings and credentials that it was published
        with. Your draft and the other versions are kept.
      </p>
    </FormButton>
  );
}

export function VersionsTab({ tool }: { tool: OpenTool }): VNode {
  const { call } = useBuilder();
  const { draft } = tool;
  const query = useQuery(
    async (signal) => ({ draft, versions: await call('versions', { implementationId: draft.id }, signal) }),
    [draft.revision, draft.version],
  );
  return (
    <Loaded query={query}>
      {({ versions, draft: compared }) =>
        versions.length === 0 ? (
          <Card flush>
            <Empty icon={History} title="Nothing is published yet">
              Each time you publish, a version is kept here that you can go back to.
            </Empty>
          </Card>
        ) : (
          <>
            <Card flush title="Published versions">
              <ul class="divided padded">
                <ShowMore items={versions} first={6}>
                  {({ version, current, publishedAt }) => (
                    <li key={version} class="row">
                      <strong>Version {version}</strong>
                      <span class="grow small">
                        <Time value={publishedAt} />
                      </span>
                      {current ? (
                        <Badge tone="good">Current</Badge>
                      ) : (
                        <RollBack tool={tool} version={version} />
                      )}
                    </li>
                  )}
                </ShowMore>
              </ul>
            </Card>
            <Compare
              key={`${compared.revision} ${compared.version}`}
              draft={compared}
              versions={versions.map(({ version }) => version)}
            />
          </>
        )
      }
    </Loaded>
  );
}
