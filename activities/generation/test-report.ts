import type { Config } from '../../sdk/contracts/access.ts';
import type { Draft } from '../../sdk/contracts/draft.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';

const MAX_FAILURE_LENGTH = 8000;

/** The gateway has taken secrets out of a failure. Config values may still be in its URLs and messages. */
function withoutConfig(text: string, config: Config): string {
  const names = new Map<string, string>();
  for (const [key, value] of Object.entries(config)) {
    if (typeof value === 'boolean' || value === '') continue;
    const plain = String(value).toWellFormed();
    const inForm = new URLSearchParams({ v: plain }).toString().slice('v='.length);
    for (const form of [JSON.stringify(plain).slice(1, -1), encodeURIComponent(plain), inForm])
      names.set(form.toLowerCase(), key);
  }
  if (names.size === 0) return text;
  const patterns = [...names.keys()]
    .toSorted((left, right) => right.length - left.length)
    // A very short value would be found inside most words.
    .map((form) =>
      form.length < 4 ? `(?<![a-z0-9])${RegExp.escape(form)}(?![a-z0-9])` : RegExp.escape(form),
    );
  return text.replace(
    new RegExp(patterns.join('|'), 'gi'),
    (found) => `{config.${names.get(found.toLowerCase())}}`,
  );
}

/** One line for each test. A failure may hold business data, so a model sees it only if the user asks for the fix. */
export function reportTests({ tests, setup }: Draft, toFix: string[]): string[] {
  return tests.map(({ resource, status, error }) => {
    if (!error) return `${resource}: ${status}`;
    const failure = toFix.includes(resource) ? withoutConfig(stringifyJson(error), setup.config) : error.code;
    return `${resource}: ${status}, ${failure.slice(0, MAX_FAILURE_LENGTH)}`;
  });
}
