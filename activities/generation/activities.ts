import { failGeneration, finishGeneration } from './finish-turn.ts';
import { planTools } from './plan-tools.ts';
import { readDocumentation } from './read-documentation.ts';
import { reviewTools } from './review-tools.ts';
import { selectSections } from './select-sections.ts';
import { validateCode, writeCode } from './write-code.ts';

export const generationActivities = {
  readDocumentation,
  selectSections,
  planTools,
  writeCode,
  validateCode,
  reviewTools,
  finishGeneration,
  failGeneration,
};
