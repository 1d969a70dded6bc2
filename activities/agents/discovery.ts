import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { DISCOVERY_TOOL } from '../../sdk/contracts/agent.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { ModelTool } from '../models/types.ts';
import { propertiesOf, type OfferedTool } from './offered-tool.ts';
import { succeeded } from './outcomes.ts';
import { displayText } from './records.ts';
import type { ToolOutcome } from './types.ts';

const PAGE_SIZE = 8;
const NAMED_SERVERS = 30;
/** About 30,000 tokens. A few tools of a large API can pass this on their own. */
const OFFERED_SCHEMA_CHARACTERS = 120_000;
const INDEXED_CHARACTERS = 4 * 1024 * 1024;
const NAME_WEIGHT = 6;
const FILLER = new Set('a an the of for to by in on at with from and or my this'.split(' '));

const schemaSizes = new WeakMap<object, number>();

function sizeOf({ inputSchema, description }: OfferedTool): number {
  if (!schemaSizes.has(inputSchema)) schemaSizes.set(inputSchema, stringifyJson(inputSchema).length);
  return schemaSizes.get(inputSchema)! + description.length;
}

const fits = (tools: OfferedTool[], most: number): boolean =>
  tools.length <= most && tools.reduce((sum, tool) => sum + sizeOf(tool), 0) <= OFFERED_SCHEMA_CHARACTERS;

/** All the tools if they fit. Otherwise the agent's own actions, if they are few, and those found or used last. */
export function chooseOffered(tools: OfferedTool[], discovered: string[], most: number): OfferedTool[] {
  if (fits(tools, most)) return tools;
  const actions = tools.filter(({ policy }) => policy.tool ?? policy.resource);
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const recent = discovered.flatMap((name) => byName.get(name) ?? []);
  const chosen = new Set([...(fits(actions, most / 2) ? actions : []), ...recent.slice(0, PAGE_SIZE)]);
  for (const tool of recent) if (fits([...chosen, tool], most)) chosen.add(tool);
  // The catalogue's order, not that of use, so that the provider's prompt cache holds from step to step.
  return tools.filter((tool) => chosen.has(tool));
}

export const discoveryInput = z.object({
  query: z
    .string()
    .max(500)
    .default('')
    .describe('Words for the task, such as "refund payment". Empty lists all.'),
  offset: z.int().min(0).default(0).describe('For the next page of the same query.'),
});

const discoverySchema = z.toJSONSchema(discoveryInput, { io: 'input' });

export function discoveryTool(tools: OfferedTool[]): ModelTool {
  const servers = [...Map.groupBy(tools, ({ server }) => server)]
    .slice(0, NAMED_SERVERS)
    .map(([server, group]) => `${server} (${group.length})`);
  return {
    name: DISCOVERY_TOOL,
    description:
      `Search all ${tools.length} tools, of which you see only some. Those that it finds can be called in your ` +
      `next step. Search before you say that something cannot be done. They come from: ${servers.join(', ')}.`,
    inputSchema: discoverySchema,
  };
}

/** Splits `listOrders` and `list_orders` alike, and makes plurals match their singulars. */
function wordsOf(text: string): Set<string> {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase();
  const words = spaced.match(/[\p{L}\p{M}]+|\p{N}+/gu) ?? [];
  return new Set(
    words
      .filter((word) => !FILLER.has(word))
      .map((word) => word.replace(/(?<=..)ies$/, 'y').replace(/(?<=...)(es|e|(?<!s)s)$/, '')),
  );
}

const knownWeights = new LRUCache<string, Map<string, number>>({ maxSize: INDEXED_CHARACTERS });

/** How much a word says of a tool. It says most in a name or title that has little else. */
function weightsOf(tool: OfferedTool): Map<string, number> {
  const rest = [tool.server, tool.description.slice(0, 1000), ...Object.keys(propertiesOf(tool))].join(' ');
  const key = JSON.stringify([tool.name, tool.title, rest]);
  const known = knownWeights.get(key);
  if (known) return known;
  const weights = new Map([...wordsOf(rest)].map((word) => [word, 1]));
  for (const words of [wordsOf(tool.name), wordsOf(tool.title)]) {
    for (const word of words) weights.set(word, (weights.get(word) ?? 0) + NAME_WEIGHT / words.size);
  }
  knownWeights.set(key, weights, { size: key.length });
  return weights;
}

/** A word of the query counts for more the fewer tools have it. */
function rank(tools: OfferedTool[], query: string): OfferedTool[] {
  const terms = wordsOf(query);
  if (terms.size === 0) return tools;
  const entries = tools.map((tool) => ({
    tool,
    weights: weightsOf(tool),
    score: tool.name === query.trim() ? Number.MAX_SAFE_INTEGER : 0,
  }));
  for (const term of terms) {
    const matches = entries.filter(({ weights }) => weights.has(term));
    const rarity = Math.log(1 + tools.length / matches.length);
    for (const entry of matches) entry.score += rarity * entry.weights.get(term)!;
  }
  return entries
    .filter(({ score }) => score > 0)
    .toSorted((left, right) => right.score - left.score)
    .map(({ tool }) => tool);
}

export function discover(
  tools: OfferedTool[],
  { query, offset }: z.infer<typeof discoveryInput>,
  maxCharacters: number,
): ToolOutcome {
  const ranked = rank(tools, query);
  const found = ranked.slice(offset, offset + PAGE_SIZE);
  const text = JSON.stringify({
    matches: ranked.length,
    nextOffset: offset + PAGE_SIZE < ranked.length ? offset + PAGE_SIZE : undefined,
    hint: ranked.length === 0 ? 'Try other words, or an empty query to list every tool.' : undefined,
    actions: found.map(({ name, title, description }) => ({
      name,
      description: displayText(description, 200) ?? title,
    })),
  });
  return succeeded(text, maxCharacters, { discovered: found.map(({ name }) => name) });
}
