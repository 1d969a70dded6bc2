import { ArrowRight } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Draft } from '../../../sdk/contracts/draft.ts';
import { useQuery } from '../../ui/async.ts';
import { Select } from '../../ui/form.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Badge, Card, type Tone } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import { CodeView } from '../parts/code-view.tsx';
import { ShowMore } from '../parts/show-more.tsx';
import { Tabs } from '../parts/tabs.tsx';
import { listChanges, type Change, type Snapshot } from './changes.ts';
import { toTexts } from './code.tsx';

const tones: Record<Change['kind'], Tone> = { Added: 'good', Removed: 'bad', Changed: 'accent' };

export function ChangeList({ before, after }: { before: Snapshot; after: Snapshot }): VNode {
  const changes = listChanges(before, after);
  if (changes.length === 0)
    return <p class="muted">No difference, unless in a secret. Secrets are not compared.</p>;
  return (
    <ul class="divided boxed changes" aria-label="Changes">
      <ShowMore items={changes} first={12}>
        {({ kind, text }) => (
          <li class="row">
            <Badge tone={tones[kind]}>{kind}</Badge>
            <span class="grow">{text}</span>
          </li>
        )}
      </ShowMore>
    </ul>
  );
}

function Differences({ before, after }: { before: Snapshot; after: Snapshot }): VNode {
  const [part, setPart] = useState<'Summary' | 'JavaScript' | 'Definition'>('Summary');
  const [old, next] = [toTexts(before.artifact), toTexts(after.artifact)];
  return (
    <Tabs
      label="Differences"
      current={part}
      onSelect={setPart}
      panels={{
        Summary: <ChangeList before={before} after={after} />,
        JavaScript: (
          <CodeView
            key={old.code + next.code}
            label="Changes to the code"
            language="javascript"
            original={old.code}
            text={next.code}
          />
        ),
        Definition: (
          <CodeView
            key={old.definition + next.definition}
            label="Changes to the definition"
            language="json"
            original={old.definition}
            text={next.definition}
          />
        ),
      }}
    />
  );
}

export function snapshotOf({ artifact, setup }: Draft): Snapshot {
  return { artifact, config: setup.config };
}

/** `versions` are newest first. It opens on the latest change. */
export function Compare({ draft, versions }: { draft: Draft; versions: number[] }): VNode {
  const { call } = useBuilder();
  const names = versions.map((version) => `Version ${version}`);
  const isDraftLatest = draft.hasUnpublishedChanges || versions.length < 2;
  const [from, setFrom] = useState(isDraftLatest ? `Version ${draft.version}` : names[1]!);
  const [to, setTo] = useState(isDraftLatest ? 'Draft' : names[0]!);
  const options = Object.fromEntries(['Draft', ...names].map((name) => [name, name]));

  async function read(name: string, signal: AbortSignal): Promise<Snapshot> {
    if (name === 'Draft') return snapshotOf(draft);
    return call(
      'versions/get',
      { implementationId: draft.id, version: versions[names.indexOf(name)]! },
      signal,
    );
  }
  const query = useQuery((signal) => Promise.all([read(from, signal), read(to, signal)]), [from, to]);
  return (
    <Card
      title="Compare"
      actions={
        <div class="row between">
          <Select aria-label="From" options={options} value={from} onValue={setFrom} />
          <ArrowRight class="muted" />
          <Select aria-label="To" options={options} value={to} onValue={setTo} />
        </div>
      }
    >
      <Loaded query={query}>{([before, after]) => <Differences before={before} after={after} />}</Loaded>
    </Card>
  );
}
