import { ArrowRight, RefreshCw, Sparkles, X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Draft } from '../../../sdk/contracts/draft.ts';
import type { TenonError } from '../../../sdk/contracts/error.ts';
import type { ImportReport } from '../../../sdk/contracts/operations/openapi.ts';
import { useAction, useQuery } from '../../ui/async.ts';
import { Button } from '../../ui/button.tsx';
import { ErrorNotice, Loaded } from '../../ui/states.tsx';
import { Badge, Card, Notice } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import { Conversation } from '../generation/conversation.tsx';
import { useGeneration } from '../generation/use-generation.ts';
import { ToolBadge } from '../parts/badges.tsx';
import { Back, Heading } from '../parts/heading.tsx';
import { Mark } from '../parts/mark.tsx';
import { Tabs } from '../parts/tabs.tsx';
import { useLatest } from '../parts/use-latest.ts';
import { needsSetup, Setup } from '../setup.tsx';
import { TestTab } from '../testing/test-tab.tsx';
import { ActivityTab } from './activity.tsx';
import { CodeTab } from './code.tsx';
import { countPassed, type OpenTool, type TabName } from './open-tool.ts';
import { PublishButton } from './publish.tsx';
import { ReviewTab } from './review.tsx';
import { SettingsTab } from './settings.tsx';
import { VersionsTab } from './versions.tsx';

function useOpenTool(initial: Draft, show: OpenTool['show']): OpenTool {
  const { call } = useBuilder();
  const implementationId = initial.id;
  const [draft, refresh] = useLatest(initial, () => call('draft', { implementationId }));
  function explain(error: TenonError): never {
    if (error.code !== 'REVISION_CONFLICT') throw error;
    throw new Error(
      'This tool was changed somewhere else, and the page now shows that change. Look it over, then try again.',
    );
  }
  return {
    draft,
    refresh,
    show,
    target: { implementationId, expectedRevision: draft.revision },
    // A write that went through must not look as if it had failed.
    after: (request) => request.finally(() => refresh().catch(() => {})).catch(explain),
  };
}

function Next({ tool, to }: { tool: OpenTool; to: TabName }): VNode {
  return (
    <div class="row end">
      <Button variant="primary" onClick={() => tool.show(to)}>
        Continue to {to === 'Test' ? 'testing' : 'setup'}
        <ArrowRight />
      </Button>
    </div>
  );
}

function marksOf(draft: Draft): Partial<Record<TabName, VNode>> {
  if (!draft.hasUnpublishedChanges) return {};
  const [passed, all] = [countPassed(draft), draft.resources.length];
  return {
    'Set up': draft.setup.ready ? (
      <Mark progress="passed" label="done" />
    ) : (
      <Mark progress="open" label="to do" />
    ),
    Test:
      passed === all ? (
        <Mark progress="passed" label="done" />
      ) : (
        <span class="count">
          {passed}/{all}
        </span>
      ),
  };
}

function ToolDetail({
  initial,
  report,
  onDeleted,
}: {
  initial: Draft;
  report?: ImportReport;
  onDeleted(): void;
}): VNode {
  const { isShared } = useBuilder();
  const [tab, setTab] = useState<TabName>('Review');
  const root = useRef<HTMLDivElement>(null);
  const tool = useOpenTool(initial, (name) => {
    setTab(name);
    requestAnimationFrame(() =>
      root.current?.querySelector<HTMLElement>('[role=tab][aria-selected=true]')?.focus(),
    );
  });
  const { draft } = tool;
  const { metadata, setup, version, hasUnpublishedChanges } = draft;
  const [published, setPublished] = useState<{ version: number; revision: number }>();

  const announce = (latest: typeof published): void => {
    setPublished(latest);
    tool.show('Review');
  };

  const reloading = useAction(tool.refresh);
  const generation = useGeneration(draft.id, tool.refresh);
  const [isAsking, setAsking] = useState(false);
  const conversation = useRef<HTMLDivElement>(null);
  const turnId = generation.turn?.id;
  useEffect(() => void (turnId && setAsking(true)), [turnId]);
  useEffect(() => void (isAsking && conversation.current!.focus()), [isAsking, turnId]);

  return (
    <div ref={root} class="stack loose">
      <Heading
        title={metadata.name}
        note={metadata.description}
        badges={
          <>
            <ToolBadge {...draft} />
            {version !== null && hasUnpublishedChanges && <Badge tone="accent">Unpublished changes</Badge>}
          </>
        }
      >
        <Button
          variant="quiet"
          icon={RefreshCw}
          label="Reload"
          busy={reloading.busy}
          onClick={reloading.run}
        />
        {!isAsking && (
          <Button icon={Sparkles} onClick={() => setAsking(true)}>
            Ask for a change
          </Button>
        )}
        {hasUnpublishedChanges && <PublishButton text="Publish" tool={tool} onPublished={announce} />}
      </Heading>
      <ErrorNotice error={reloading.error} />
      {published?.revision === draft.revision && published.version === version && (
        <Notice tone="good" title={`Version ${published.version} is published`}>
          {draft.disabled
            ? 'It is still disabled. Enable it under Settings.'
            : isShared
              ? 'Every tenant can connect it.'
              : 'Your agent can use it from its next message.'}
        </Notice>
      )}
      <div ref={conversation} class="screen" tabIndex={-1} hidden={!isAsking}>
        <Card
          title="Ask for a change"
          note="AI edits the draft. What is published stays as it is."
          actions={
            <Button variant="quiet" size="small" icon={X} label="Close" onClick={() => setAsking(false)} />
          }
        >
          <Conversation generation={generation} />
        </Card>
      </div>
      <Tabs<TabName>
        label="Steps"
        current={tab}
        onSelect={setTab}
        marks={marksOf(draft)}
        panels={{
          Review: (
            <>
              <ReviewTab
                draft={draft}
                report={report}
                reply={
                  isAsking || version !== null ? undefined : generation.session?.messages.at(-1)?.content
                }
              />
              {hasUnpublishedChanges && <Next tool={tool} to={setup.ready ? 'Test' : 'Set up'} />}
            </>
          ),
          'Set up': (
            <>
              <Setup target={draft} refresh={tool.refresh} />
              {version !== null && needsSetup(setup) && (
                <p class="muted small">
                  New credentials and settings go into the draft. The agent uses them once you test and
                  publish again.
                </p>
              )}
              {hasUnpublishedChanges && setup.ready && <Next tool={tool} to="Test" />}
            </>
          ),
          Test: (
            <TestTab
              tool={tool}
              generation={generation}
              publish={<PublishButton text="Continue to publish" tool={tool} onPublished={announce} />}
            />
          ),
          Code: <CodeTab tool={tool} />,
          Versions: <VersionsTab tool={tool} />,
          Activity: tab === 'Activity' && <ActivityTab draft={draft} />,
          Settings: <SettingsTab tool={tool} onDeleted={onDeleted} />,
        }}
      />
    </div>
  );
}

export function ToolScreen({
  id,
  report,
  onBack,
}: {
  id: string;
  report?: ImportReport;
  onBack(): void;
}): VNode {
  const { call } = useBuilder();
  const query = useQuery((signal) => call('draft', { implementationId: id }, signal), [id]);
  return (
    <>
      <Back onBack={onBack} />
      <Loaded query={query}>
        {(draft) => <ToolDetail initial={draft} report={report} onDeleted={onBack} />}
      </Loaded>
    </>
  );
}
