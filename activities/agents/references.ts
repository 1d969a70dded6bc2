import { z } from 'zod';
import { sha256 } from '../../infra/ids.ts';
import { REFERENCES_TOOL, type Action } from '../../sdk/contracts/agent.ts';
import type { ModelTool } from '../models/types.ts';
import { exactText, fieldOf } from './fields.ts';
import { failed, succeeded } from './outcomes.ts';
import { displayText } from './records.ts';
import type { Memory, Reference, ResultSet, ToolOutcome } from './types.ts';

export const referenceLimits = {
  resultSets: 4,
  positions: 5,
  idBytes: 512,
  inlineIdCharacters: 96,
  historyCharacters: 4096,
  handlesPerRead: 5,
  readsPerTurn: 4,
} as const;

/** An id is kept exactly or not at all. */
export function toReference(record: unknown, { referenceField, cards }: Action): Reference {
  const id = exactText(fieldOf(record, referenceField!));
  if (!id?.trim() || /[\p{Cc}\p{Cs}]/u.test(id) || Buffer.byteLength(id) > referenceLimits.idBytes)
    return null;
  const isLong = JSON.stringify(id).length > referenceLimits.inlineIdCharacters;
  const title = cards && displayText(fieldOf(record, cards.title), 60);
  return { id, handle: isLong ? `ref_${sha256(id).slice(0, 12)}` : undefined, title };
}

/** Newest first. A set that comes again moves to the front, and pushes no other out. */
export function retain(resultSets: ResultSet[], added: ResultSet): ResultSet[] {
  const keyOf = ({ action, references }: ResultSet): string =>
    JSON.stringify([action, references.map((reference) => reference?.id)]);
  const others = resultSets.filter((set) => keyOf(set) !== keyOf(added));
  return [added, ...others].slice(0, referenceLimits.resultSets);
}

export function handlesOf(resultSets: ResultSet[]): Record<string, string> {
  const references = resultSets.flatMap((set) => set.references);
  return Object.fromEntries(references.flatMap((entry) => (entry?.handle ? [[entry.handle, entry.id]] : [])));
}

/** Ids and handles always fit the cap. Titles are left out when they would not. */
export function describeResultSets(resultSets: ResultSet[]): string {
  const describe = (withTitles: boolean): string =>
    JSON.stringify(
      resultSets.map(({ action, references }) => ({
        action,
        results: references.map((reference, index) => ({
          position: index + 1,
          ...(!reference
            ? { unavailable: true }
            : reference.handle
              ? { handle: reference.handle }
              : { id: reference.id }),
          title: withTitles ? reference?.title : undefined,
        })),
      })),
    );
  const full = describe(true);
  return full.length <= referenceLimits.historyCharacters ? full : describe(false);
}

export const referencesInput = z.object({
  handles: z.array(z.string().max(100)).min(1).max(referenceLimits.handlesPerRead),
});

export const referencesTool: ModelTool = {
  name: REFERENCES_TOOL,
  description:
    'Get the exact ids behind the handles of earlier results. A handle is not an id, so never pass one to ' +
    `another tool. At most ${referenceLimits.readsPerTurn} calls a turn.`,
  inputSchema: z.toJSONSchema(referencesInput, { io: 'input' }),
};

export function readReferences(
  { turn }: Memory,
  { handles }: z.infer<typeof referencesInput>,
  { maxCharacters, earlierReads }: { maxCharacters: number; earlierReads: number },
): ToolOutcome {
  if (turn.referenceReads + earlierReads >= referenceLimits.readsPerTurn) {
    const message = `${REFERENCES_TOOL} may be called ${referenceLimits.readsPerTurn} times in a turn.`;
    return failed({ code: 'LIMIT_EXCEEDED', message }, maxCharacters);
  }
  const references = handles.map((handle) =>
    Object.hasOwn(turn.handles, handle)
      ? { handle, id: turn.handles[handle] }
      : { handle, unavailable: true },
  );
  const text = JSON.stringify({ references });
  const effect = { readReferences: true };
  if (text.length <= maxCharacters) return succeeded(text, maxCharacters, effect);
  // Half an id would name another record.
  const message = "These ids do not fit in what is left of this turn's limit for results.";
  return failed({ code: 'LIMIT_EXCEEDED', message }, maxCharacters, effect);
}
