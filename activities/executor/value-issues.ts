import { LRUCache } from 'lru-cache';
import { checkAgainstSchema } from '../../infra/schema-check.ts';
import type { Issue } from '../../sdk/contracts/error.ts';
import { nestsTooDeep, parseJson } from '../../sdk/contracts/json.ts';
import { limits } from '../../sdk/contracts/limits.ts';

interface ValueCheck {
  schemaJson: string;
  json: string;
}

/** Equal schemas become one object, and so are compiled once, whichever tenants or versions hold them. */
const schemas = new LRUCache<string, object>({
  max: 5000,
  maxSize: 8_000_000,
  sizeCalculation: (_schema, text) => text.length,
  memoMethod: (text) => parseJson<object>(text),
});

const LONGEST_PATH = 1000;

export function findIssues({ schemaJson, json }: ValueCheck): Issue[] {
  if (nestsTooDeep(json)) {
    return [{ path: '', code: 'depth', message: `may nest at most ${limits.jsonDepth} levels deep` }];
  }
  return checkAgainstSchema(schemas.memo(schemaJson), json).map((issue) =>
    issue.path.length > LONGEST_PATH ? { ...issue, path: '(a path too long to show)' } : issue,
  );
}
