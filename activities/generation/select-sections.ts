import { TenonError } from '../../sdk/contracts/error.ts';
import { listSections, readSections } from '../documentation/background.ts';
import type { Document } from '../documentation/material.ts';
import { selectionAnswer } from './answers.ts';
import { ask } from './ask.ts';
import { selectionBriefing } from './prompts/briefing.ts';
import { selectorInstructions } from './prompts/selector.ts';
import { requireAnswer } from './read-answer.ts';
import { defineStep, need, type Step } from './step.ts';
import type { Library } from './types.ts';

/** About 100,000 tokens, which leaves any current model room to answer. */
const MAX_CHARACTERS = 400_000;

export function documentsOf({ documentation, sources }: Library): Document[] {
  return documentation.map((text, index) => ({
    text,
    url: sources.find(({ documentationIndex }) => documentationIndex === index)?.sourceUrl,
  }));
}

function requireFit(texts: string[], what: string): void {
  if (texts.reduce((sum, text) => sum + text.length, 0) <= MAX_CHARACTERS) return;
  throw new TenonError(
    'DOCUMENTATION_LIMIT',
    `${what} may be at most ${MAX_CHARACTERS.toLocaleString('en')} characters. Start a new session with less.`,
  );
}

/** The ids of the lines that a model means by an id, by one without its document's index, or by a method and path. */
function idsMeant(choices: string[], lines: string[]): string[] {
  const meant = new Set(
    choices.flatMap((choice) => {
      const [first, second] = choice.trim().split(/\s+/);
      return [first, `${first} ${second}`];
    }),
  );
  return lines.flatMap((line) => {
    const [id, method, path] = line.split(' ', 3) as [string, string?, string?];
    const names = [id, id.slice(id.indexOf(':') + 1), `${method} ${path}`];
    return names.some((name) => meant.has(name)) ? id : [];
  });
}

async function select(step: Step, documents: Document[]): Promise<string[] | undefined> {
  const lines = await listSections(documents);
  if (lines.length === 0) return undefined;
  requireFit(lines, "The documentation's table of contents");
  const answer = await ask(step, selectorInstructions, selectionBriefing(step.turn, lines));
  const planned = step.turn.current?.implementationPlan?.operations ?? [];
  const inUse = planned.flatMap(({ operation, uses = [] }) => operation ?? uses);
  return [
    ...idsMeant(requireAnswer(answer, selectionAnswer, 'selection').sections, lines),
    ...documents.flatMap((_document, index) => inUse.map((id) => `${index}:${id}`)),
  ];
}

/** Decides what the planner, coder and reviewer will all read. A model is asked only when there is too much. */
export const selectSections = defineStep('selection', async (step) => {
  const documents = documentsOf(await need(step, 'documentation'));
  const readings = await readSections({ documents, selected: await select(step, documents) });
  requireFit(
    readings.map(({ text, imported = '' }) => text + imported),
    'The selected documentation',
  );
  return { product: readings };
});
