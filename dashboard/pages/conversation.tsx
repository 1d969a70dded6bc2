import {
  ExternalLink,
  ShieldCheck,
  ShieldQuestion,
  ShieldX,
  Sparkles,
  UserRound,
  Wrench,
  type LucideIcon,
} from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Step, Turn } from '../../sdk/contracts/operations/support.ts';
import type { ResponseStatus } from '../../sdk/contracts/responses.ts';
import { CodeBlock, Disclosure, Facts, JsonBlock, Time } from '../../widget/ui/data.tsx';
import { formatCount, formatDuration, formatNumber } from '../../widget/ui/format.ts';
import { Badge, Card, Chips, Notice, type Tone } from '../../widget/ui/surfaces.tsx';
import { useOperation } from '../api.ts';
import { CallStatus, Payload, versionOf } from '../parts/calls.tsx';
import { Id, pathTo, TenantLink, useFilters } from '../parts/links.tsx';
import { Page, RecordPage, type PageProps } from '../parts/page.tsx';
import { CallOutcome } from './calls.tsx';

type StepOf<Type> = Extract<Step, { type: Type }>;

const statuses: Record<ResponseStatus, [string, Tone]> = {
  queued: ['Queued', 'accent'],
  in_progress: ['Running', 'accent'],
  completed: ['Completed', 'good'],
  incomplete: ['Cut short', 'warn'],
  failed: ['Failed', 'bad'],
  cancelled: ['Cancelled', 'neutral'],
};

interface EntryProps {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  aside?: ComponentChildren;
  children?: ComponentChildren;
}

function Entry({ icon: Icon, tone = 'neutral', title, aside, children }: EntryProps): VNode {
  return (
    <li>
      <span class="marker" data-tone={tone}>
        <Icon />
      </span>
      <div class="stack tight grow">
        <div class="row">
          <h3>{title}</h3>
          {aside}
        </div>
        {children}
      </div>
    </li>
  );
}

function ModelStep({ text, reasoning, tools }: StepOf<'model'>): VNode {
  return (
    <Entry
      icon={Sparkles}
      tone="accent"
      title="Model"
      aside={
        tools.length > 0 && (
          <span class="muted small">
            calls <Chips values={tools} />
          </span>
        )
      }
    >
      {reasoning && (
        <Disclosure summary="Reasoning">
          <p class="muted prose">{reasoning}</p>
        </Disclosure>
      )}
      {text && <p class="prose">{text}</p>}
    </Entry>
  );
}

function ToolStep({ title, call, shown }: StepOf<'tool'>): VNode {
  const told = shown !== null && (
    <Disclosure summary="What the model was told">
      <CodeBlock text={shown} />
    </Disclosure>
  );
  if (!call)
    return (
      <Entry
        icon={Wrench}
        title={title}
        aside={<span class="muted small">answered by Tenon; nothing was sent</span>}
      >
        {told}
      </Entry>
    );
  const facts = [
    call.subjectName,
    versionOf(call),
    call.durationMs !== null && formatDuration(call.durationMs),
  ]
    .filter(Boolean)
    .join(' · ');
  return (
    <Entry
      icon={Wrench}
      title={title}
      aside={
        <>
          <CallStatus {...call} />
          <span class="muted small grow">{facts}</span>
          <a class="small" href={pathTo('calls', call.id)}>
            Open the call
          </a>
        </>
      }
    >
      {call.request && <code class="muted prose">{call.request}</code>}
      <CallOutcome {...call} />
      <Payload {...call} />
      {told}
    </Entry>
  );
}

function StepEntry({ step, user }: { step: Step; user: string }): VNode {
  switch (step.type) {
    case 'message':
      return (
        <Entry
          icon={UserRound}
          title={user}
          aside={step.images > 0 && <Badge>{formatCount(step.images, 'image')}, not kept</Badge>}
        >
          <p class="prose">{step.text}</p>
        </Entry>
      );
    case 'model':
      return <ModelStep {...step} />;
    case 'tool':
      return <ToolStep {...step} />;
    case 'approval-request':
      return (
        <Entry
          icon={ShieldQuestion}
          tone="warn"
          title={`Asked to approve ${step.title}`}
          aside={step.isRepeat && <Badge tone="warn">Repeats a write with an unknown outcome</Badge>}
        >
          <JsonBlock value={step.input} />
        </Entry>
      );
    case 'approval':
      return (
        <Entry
          icon={step.approved ? ShieldCheck : ShieldX}
          tone={step.approved ? 'good' : 'bad'}
          title={`${step.approved ? 'Approved' : 'Declined'} by ${user}`}
          aside={
            <span class="muted small">
              {step.viaKey === null ? 'in their browser' : `as passed on by the key ${step.viaKey}`}
            </span>
          }
        >
          {step.reason && <p class="prose">{step.reason}</p>}
        </Entry>
      );
  }
}

function TurnCard({ turn, user, isSought }: { turn: Turn; user: string; isSought: boolean }): VNode {
  const { id, position, status, steps, error, feedback, inputTokens, outputTokens, durationMs } = turn;
  const facts = [
    `revision ${turn.revision}`,
    `${formatNumber(inputTokens)} tokens in, ${formatNumber(outputTokens)} out`,
    durationMs !== null && formatDuration(durationMs),
  ];
  return (
    <div id={id} class={isSought ? 'sought' : undefined}>
      <Card
        title={
          <span class="row">
            Turn {position} <Badge tone={statuses[status][1]}>{statuses[status][0]}</Badge>
          </span>
        }
        note={
          <>
            <Time exact value={turn.createdAt} /> · {facts.filter(Boolean).join(' · ')}
          </>
        }
        actions={
          turn.workflowUrl && (
            <a class="button small" href={turn.workflowUrl} target="_blank" rel="noreferrer">
              Workflow <ExternalLink />
            </a>
          )
        }
      >
        <ol class="timeline">
          {steps.map((step, index) => (
            <StepEntry key={index} step={step} user={user} />
          ))}
        </ol>
        {!turn.stored && <Notice>The caller asked Tenon not to store this turn.</Notice>}
        {error && (
          <Notice tone="bad" title={error.code}>
            {error.message}
          </Notice>
        )}
        {feedback && (
          <Notice
            tone={feedback.rating === 'up' ? 'good' : 'warn'}
            title={feedback.rating === 'up' ? 'Rated helpful' : 'Rated not helpful'}
          >
            {feedback.comment}
          </Notice>
        )}
        <span class="muted">
          <Id value={id} />
        </span>
      </Card>
    </div>
  );
}

export function ConversationPage({ id }: PageProps): VNode {
  const [{ turn: sought }] = useFilters();
  const query = useOperation('support/timeline', { id, responseId: sought });
  useEffect(
    () => void (sought && document.getElementById(sought)?.scrollIntoView({ block: 'nearest' })),
    [query.data],
  );
  return (
    <RecordPage noun="Conversation" parent={['Conversations', '/conversations']} query={query}>
      {({ title, conversation, turns, earlier, later }) => {
        const user = conversation.email ?? (conversation.hasUser ? 'The user' : 'The server');
        return (
          <Page title={title ?? 'Conversation'} parent={['Conversations', '/conversations']}>
            <div class="split">
              <div class="stack">
                {earlier && (
                  <a class="button" href={`?turn=${earlier}`}>
                    Earlier turns
                  </a>
                )}
                {turns.map((turn) => (
                  <TurnCard key={turn.id} turn={turn} user={user} isSought={turn.id === sought} />
                ))}
                {turns.length === 0 && <Notice>Nobody has said anything yet.</Notice>}
                {later && (
                  <a class="button" href={`?turn=${later}`}>
                    Later turns
                  </a>
                )}
              </div>
              <Card title="Details">
                <Facts
                  items={{
                    User: user,
                    Tenant: <TenantLink id={conversation.tenantId} />,
                    Agent: <a href={pathTo('agents', conversation.agentId)}>{conversation.agentId}</a>,
                    Turns: conversation.turns,
                    Tokens: formatNumber(conversation.tokens),
                    'Last active': <Time value={conversation.updatedAt} />,
                    Id: <Id value={id} />,
                  }}
                />
              </Card>
            </div>
          </Page>
        );
      }}
    </RecordPage>
  );
}
