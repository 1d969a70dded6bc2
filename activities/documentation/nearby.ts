import type { Link } from './types.ts';

const MAX_PAGES = 4;
const TOPICS: [RegExp, number][] = [
  [/auth(?!ors?\b)|api[-_ ]?keys?|token|credential|signing|signature|אימות|הזדהות/i, 10],
  [/sandbox|environment|paginat|paging|getting[-_ ]?started|quick[-_ ]?start/i, 2],
];

/** Pages that do something when they are visited, or that are not documentation. */
const AVOIDED =
  /log[-_]?(?:in|out)|sign[-_]?(?:in|out|up)|\/authorize\b|unsubscribe|\.(?:zip|gz|png|jpe?g|svg|mp4)$/i;

/** The pages of the same site that most likely explain authentication, or what the user asked for. */
export function nearbyUrls(links: Link[], pageUrl: string, request: string): string[] {
  const { origin } = new URL(pageUrl);
  const words = [...new Set(request.toLowerCase().match(/\p{L}{4,}/gu))].slice(0, 200);
  const stems = words.map((word) => word.replace(/s$/, ''));
  const scores = new Map<string, number>();
  for (const { url, label } of links) {
    const { origin: linked, pathname } = new URL(url);
    if (linked !== origin || url === pageUrl || AVOIDED.test(pathname)) continue;
    const text = `${label} ${pathname.split('/').findLast(Boolean)}`.toLowerCase();
    const topical = TOPICS.reduce((sum, [topic, weight]) => sum + (topic.test(text) ? weight : 0), 0);
    const score = topical + 3 * stems.filter((stem) => text.includes(stem)).length;
    if (score > (scores.get(url) ?? 0)) scores.set(url, score);
  }
  const ranked = [...scores].toSorted(([, left], [, right]) => right - left);
  return ranked.slice(0, MAX_PAGES).map(([url]) => url);
}
