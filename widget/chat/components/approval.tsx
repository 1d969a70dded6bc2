import type { ComponentChildren, VNode } from 'preact';
import { parseJson, stringifyJson, type Json } from '../../../sdk/contracts/json.ts';
import type { McpApprovalRequest } from '../../../sdk/contracts/responses.ts';
import { useChat } from '../context.ts';
import { titleOf, toLabel } from '../labels.ts';
import { Icon } from './icon.tsx';
import { Notice } from './notice.tsx';

/** Characters that would hide or reorder what the user is agreeing to. */
const INVISIBLE = /[\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

function reveal(text: string): string {
  return text.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
}

function show(value: Json): ComponentChildren {
  if (typeof value === 'string' && value.trim()) return <bdi>{reveal(value)}</bdi>;
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0)
    return <bdi>{stringifyJson(value)}</bdi>;
  if (Array.isArray(value))
    return (
      <ol>
        {value.map((item) => (
          <li>{show(item)}</li>
        ))}
      </ol>
    );
  return (
    <dl class="values">
      {Object.entries(value).map(([name, item]) => (
        <>
          <dt title={name}>{reveal(toLabel(name))}</dt>
          <dd>{show(item)}</dd>
        </>
      ))}
    </dl>
  );
}

interface ApprovalProps {
  request: McpApprovalRequest;
  answer: boolean | undefined;
  /** Absent once the conversation has moved on. */
  onAnswer?: (approve: boolean) => void;
}

export function Approval({ request, answer, onAnswer }: ApprovalProps): VNode {
  const { strings } = useChat();
  const isWaiting = answer === undefined && onAnswer !== undefined;
  const outcome = answer === undefined ? strings.unanswered : answer ? strings.approved : strings.declined;
  return (
    <details class="box approval" open={isWaiting} aria-label={titleOf(request)}>
      <summary class="row">
        <Icon name={isWaiting || answer ? 'shield' : 'close'} tone="badge" />
        <span class="grow">
          <b>
            <bdi>{titleOf(request)}</bdi>
          </b>
          <small>{isWaiting ? strings.approvalNeeded : outcome}</small>
        </span>
        <Icon name="down" />
      </summary>
      {request.arguments !== '{}' && <div class="arguments">{show(parseJson(request.arguments))}</div>}
      {isWaiting && request.reason === 'unknown_outcome' && <Notice name="mayRepeat" isFailure />}
      {isWaiting && (
        <div class="row">
          <button class="button" onClick={() => onAnswer(false)}>
            {strings.decline}
          </button>
          <button class="button primary" onClick={() => onAnswer(true)}>
            {strings.approve}
          </button>
        </div>
      )}
    </details>
  );
}
