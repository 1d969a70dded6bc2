import type { ComponentChildren, VNode } from 'preact';
import type { AgentResponse, McpCall, ResponseItem } from '../../../sdk/contracts/responses.ts';
import { useChat } from '../context.ts';
import { titleOf } from '../labels.ts';
import { noticeFor } from '../session/failures.ts';
import { answerOf, isRunning, questionOf, textOf, type Turn } from '../session/turn.ts';
import { Approval } from './approval.tsx';
import { CopyButton } from './copy-button.tsx';
import { Icon, IconButton, type IconName } from './icon.tsx';
import { Markdown } from './markdown.tsx';
import { Notice } from './notice.tsx';
import { Preview } from './preview.tsx';
import { Cards, Connect, LookupEvidence } from './results.tsx';

export function Step({
  icon,
  tone,
  children,
}: {
  icon: IconName;
  tone?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="row step">
      <Icon name={icon} tone={tone} />
      <span>{children}</span>
    </div>
  );
}

function ToolStep({ call, isLive }: { call: McpCall; isLive: boolean }): VNode {
  const { strings } = useChat();
  const title = <bdi>{titleOf(call)}</bdi>;
  if (call.status === 'completed') {
    return (
      <Step icon="check" tone="good">
        {title}
        <span class="unseen">{strings.toolDone}</span>
      </Step>
    );
  }
  if (call.status === 'in_progress' && isLive) return <Step icon="spinner">{title}</Step>;
  return (
    <Step icon="alert" tone="bad">
      {title} · {strings.toolFailed}
    </Step>
  );
}

function Question({ turn }: { turn: Turn }): VNode | null {
  const { strings } = useChat();
  const message = turn.input.find((item) => item.type === 'message');
  if (!message) return null;
  const text = textOf(message);
  return (
    <div class="asked">
      <span class="unseen">{strings.you}</span>
      {turn.attachments?.length ? (
        <div class="images">
          {turn.attachments.map((attachment) => (
            <Preview attachment={attachment} />
          ))}
        </div>
      ) : (
        message.content.map(
          (part) => part.type === 'input_image' && <Step icon="image">{part.filename ?? strings.image}</Step>,
        )
      )}
      {text && <p dir="auto">{text}</p>}
    </div>
  );
}

function Ending({ turn, response, isLast }: { turn: Turn; response: AgentResponse; isLast: boolean }): VNode {
  const { strings, session } = useChat();
  const { status, error, lookup_outcomes: outcomes = [] } = response;
  const answer = answerOf(turn);
  const question = questionOf(turn);
  const hasImages = turn.input.some(
    (item) => 'content' in item && item.content.some((part) => part.type === 'input_image'),
  );
  const canRetry = isLast && question && (turn.attachments || !hasImages);
  // Small models sometimes end a turn having said and done nothing.
  const isBlank =
    status === 'completed' && !answer.trim() && response.output.every(({ type }) => !type.startsWith('mcp_'));
  const isAsking = response.output.some((item) => item.type === 'mcp_approval_request');
  return (
    <>
      {status === 'failed' || isBlank ? (
        <Notice
          name={outcomes.length > 0 ? 'incomplete' : noticeFor(error)}
          isFailure
          onRetry={canRetry ? () => session.send(question, turn.attachments) : undefined}
        />
      ) : (
        <Cards cards={response.cards} />
      )}
      {outcomes.map((outcome) => (
        <LookupEvidence outcome={outcome} />
      ))}
      {isLast && response.connect_links.map((link) => <Connect link={link} />)}
      {status === 'cancelled' && <Step icon="stop">{strings.stopped}</Step>}
      {status === 'incomplete' && <Notice name="cutShort" />}
      {turn.filters && (
        <Step icon={turn.filters === 'filtersApplied' ? 'filter' : 'alert'}>{strings[turn.filters]}</Step>
      )}
      {answer.trim() && !isAsking && (
        <div class="row actions">
          <CopyButton text={answer} />
          {(['up', 'down'] as const).map((rating) => {
            const name = rating === 'up' ? 'helpful' : 'unhelpful';
            const isChosen = turn.feedback === rating;
            return (
              <IconButton
                icon={name}
                label={strings[name]}
                pressed={isChosen}
                onClick={() => session.rate(turn, isChosen ? null : rating)}
              />
            );
          })}
        </div>
      )}
    </>
  );
}

export interface TurnProps {
  turn: Turn;
  /** The turn after it, which holds the answers to its approvals. */
  next: Turn | undefined;
  /** Answers that wait for the rest of the last turn's approvals. */
  decisions: Record<string, boolean> | undefined;
}

export function TurnView({ turn, next, decisions }: TurnProps): VNode {
  const { strings, session } = useChat();
  const { response, connection } = turn;
  const output = response?.output ?? [];
  const hasEnded = response !== undefined && !isRunning(response);

  function answerTo(id: string): boolean | undefined {
    const sent = next?.input.find((item) => 'approve' in item && item.approval_request_id === id);
    return sent && 'approve' in sent ? sent.approve : decisions?.[id];
  }

  function ask(item: ResponseItem): ComponentChildren {
    if (item.type !== 'mcp_approval_request') return null;
    const onAnswer = next ? undefined : (approve: boolean) => session.decide(item.id, approve);
    return <Approval key={item.id} request={item} answer={answerTo(item.id)} onAnswer={onAnswer} />;
  }

  function show(item: ResponseItem, index: number): ComponentChildren {
    if (item.type === 'mcp_call') return <ToolStep key={item.id} call={item} isLive={!hasEnded} />;
    if (item.type !== 'message' || !textOf(item)) return null;
    // A message that a crash cut short is written again after it.
    const isSuperseded = !hasEnded && item.status === 'incomplete' && index < output.length - 1;
    return (
      !isSuperseded && (
        <Markdown key={item.id} text={textOf(item)} isStreaming={item.status !== 'completed'} />
      )
    );
  }

  const showsProgress = output.some(
    (item) => 'status' in item && item.status === 'in_progress' && (item.type === 'mcp_call' || textOf(item)),
  );
  const hasAnswered = output.at(-1)?.type === 'message' && textOf(output.at(-1)!);
  return (
    <div class={hasEnded ? 'turn' : 'turn live'}>
      <Question turn={turn} />
      {output.map(show)}
      {connection === 'live' && !hasEnded && !showsProgress && !hasAnswered && (
        <Step icon="spinner">{strings.thinking}</Step>
      )}
      {connection === 'reconnecting' && <Step icon="spinner">{strings.reconnecting}</Step>}
      {connection === 'offline' && <Notice name="offline" isFailure onRetry={() => session.reconnect()} />}
      {hasEnded && <Ending turn={turn} response={response} isLast={!next} />}
      {/* Last, or cards would push what the user must answer out of sight. */}
      {hasEnded && output.map(ask)}
    </div>
  );
}
