import { ArrowRight, KeyRound, Play } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Resource } from '../../../sdk/contracts/artifact.ts';
import { useAction } from '../../ui/async.ts';
import { Button } from '../../ui/button.tsx';
import { formatCount } from '../../ui/format.ts';
import { Empty, ErrorNotice } from '../../ui/states.tsx';
import { Card } from '../../ui/surfaces.tsx';
import type { OpenTool } from '../detail/open-tool.ts';
import type { Generation } from '../generation/use-generation.ts';
import { EffectBadge } from '../parts/badges.tsx';
import { Mark, type Progress } from '../parts/mark.tsx';
import { matches, Search } from '../parts/search.tsx';
import { Description } from '../parts/tool-list.tsx';
import { TestForm, type TestProps } from './test-form.tsx';
import { TestResult } from './test-result.tsx';
import { checkEntry, useTests } from './use-tests.ts';

/** A longer list gets a search box. */
const FEW_TOOLS = 10;

const progressNames: Record<Progress, string> = {
  open: 'not tested',
  running: 'testing',
  passed: 'passed',
  failed: 'failed',
  previewed: 'previewed',
};

interface ChoiceProps {
  resource: Resource;
  progress: Progress;
  isCurrent: boolean;
  onChoose(key: string): void;
}

/** There may be 500 of these, and each key pressed in the form draws the tab again. */
function Choice({ resource: { key, name }, progress, isCurrent, onChoose }: ChoiceProps): VNode {
  return useMemo(
    () => (
      <li>
        <button type="button" aria-current={isCurrent} onClick={() => onChoose(key)}>
          <span class="grow truncate">{name}</span>
          <Mark progress={progress} label={progressNames[progress]} />
        </button>
      </li>
    ),
    [key, name, progress, isCurrent, onChoose],
  );
}

function ToolChoice({ tool, tests, resource, onChoose }: TestProps & { onChoose(key: string): void }): VNode {
  const { resources } = tool.draft;
  const [search, setSearch] = useState('');
  return (
    <div class="stack tight">
      {resources.length > FEW_TOOLS && <Search label="Search tools" value={search} onValue={setSearch} />}
      <ul class="choices" aria-label="Tools to test">
        {resources
          .filter(({ name, key }) => matches(search, `${name} ${key}`))
          .map((other) => (
            <Choice
              key={other.key}
              resource={other}
              progress={tests.progressOf(other)}
              isCurrent={other === resource}
              onChoose={onChoose}
            />
          ))}
      </ul>
    </div>
  );
}

/** Only what cannot change anything, and needs nothing more from the person. One at a time, to spare the API. */
function RunReads({ tool, tests }: Omit<TestProps, 'resource'>): VNode {
  const { resources } = tool.draft;
  const state = useRef({ isStopped: false }).current;
  useEffect(() => () => void (state.isStopped = true), []);
  const isComplete = useMemo(() => new WeakMap<object, boolean>(), [tool.draft.revision]);
  function isReady(resource: Resource): boolean {
    if (!resource.readOnly || !['open', 'failed'].includes(tests.progressOf(resource))) return false;
    const entry = tests.entryOf(resource);
    if (!isComplete.has(entry)) isComplete.set(entry, checkEntry(resource, entry).valid);
    return isComplete.get(entry)!;
  }
  const ready = resources.filter(isReady);
  async function runEach(): Promise<void> {
    state.isStopped = false;
    for (const resource of ready) if (!state.isStopped) await tests.run(resource);
  }
  const running = useAction(() => tool.after(runEach()));
  return (
    <>
      {running.busy && <Button onClick={() => (state.isStopped = true)}>Stop testing</Button>}
      {!running.busy && ready.length > 1 && (
        <Button icon={Play} onClick={running.run}>
          Test {formatCount(ready.length, 'read-only tool')}
        </Button>
      )}
      <ErrorNotice error={running.error} />
    </>
  );
}

export function TestTab({
  tool,
  generation,
  publish,
}: {
  tool: OpenTool;
  generation: Generation;
  publish: VNode;
}): VNode {
  const { resources, setup, hasUnpublishedChanges } = tool.draft;
  const tests = useTests(tool);
  const [chosen, setChosen] = useState<string>();
  if (!setup.ready) {
    return (
      <Card flush>
        <Empty
          icon={KeyRound}
          title="Finish setup first"
          action={
            <Button variant="primary" onClick={() => tool.show('Set up')}>
              Go to setup
            </Button>
          }
        >
          A test calls the real service, so it needs your credentials and approval.
        </Empty>
      </Card>
    );
  }
  const resource = resources.find(({ key }) => key === chosen) ?? resources[0]!;
  const props = { tool, tests, resource };
  const next = resources.find((other) => tests.progressOf(other) !== 'passed');
  return (
    <div class={resources.length > 1 ? 'bench' : undefined}>
      {resources.length > 1 && (
        <div class="stack">
          <ToolChoice {...props} onChoose={setChosen} />
          <RunReads tool={tool} tests={tests} />
        </div>
      )}
      <Card
        key={resource.key}
        title={resource.name}
        note={<Description {...resource} />}
        actions={<EffectBadge readOnly={resource.readOnly} />}
      >
        <TestForm {...props} />
        <div class="stack result">
          <TestResult {...props} generation={generation} />
        </div>
        {hasUnpublishedChanges && tests.progressOf(resource) === 'passed' && (
          <div class="row end">
            {next ? (
              <Button variant="primary" onClick={() => setChosen(next.key)}>
                Next tool
                <ArrowRight />
              </Button>
            ) : (
              <>
                <p class="muted small">Every test has passed.</p>
                {publish}
              </>
            )}
          </div>
        )}
      </Card>
    </div>
  );
}
