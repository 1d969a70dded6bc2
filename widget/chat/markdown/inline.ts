/** An element to build. Its tag is always one that the parser chose, never one from the text. */
export interface MarkdownElement {
  tag: string;
  children: MarkdownNode[];
  /** A link's address, or a code block's language. */
  detail?: string;
  start?: number;
  style?: Record<string, string | undefined>;
}

export type MarkdownNode = string | MarkdownElement;

const TOKEN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~\n])/,
    /(?<!`)(?<ticks>`+)(?<code>[^`][^]*?)(?<!`)\k<ticks>(?!`)/,
    /!?\[(?<label>(?:[^[\]]|\[[^[\]]*\])*)\]\(<?(?<address>(?:[^\s()<>]|\([^\s()]*\))*)>?(?: +"[^"]*")?\)/,
    /<(?<bracketed>https?:[^\s<>]+)>/,
    /(?<bare>https?:\/\/(?:[^\s<>()`*]|\([^\s<>()]*\))*(?:[^\s<>()`*_~.,:;!?'"\]。،]|\([^\s<>()]*\)))/,
    /(?<entity><br ?\/?>|&(?:amp|lt|gt|quot|nbsp|#39);)/,
    /(?<run>\*+|_+|~~+)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

const entities: Record<string, string> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&nbsp;': '\u00a0',
  '&#39;': "'",
};

/** Bounds the search for an opener, and with it the time and depth that any text can take. */
const MOST_OPENERS = 16;

/** Pairs a run of `*`, `_` or `~` with earlier ones. `openers` are the places in `nodes` of runs still unpaired. */
function addRun(nodes: MarkdownNode[], openers: number[], run: string, before = ' ', after = ' '): void {
  const marker = run[0]!;
  // An underscore inside a word, as in snake_case, and a star between digits are text.
  const joins = marker === '_' ? /[\p{L}\p{N}]{2}/u : /\d\d/;
  const isText = run.length > 3 || joins.test(before + after);
  const mayOpen = !isText && /\S/.test(after);
  let rest = run;
  while (rest && !isText && /\S/.test(before)) {
    const index = openers.findLastIndex((place) => (nodes[place] as string)[0] === marker);
    const place = openers[index];
    if (place === undefined) break;
    const opener = nodes[place] as string;
    // In `*a**b**c*` and `**a (*b*)**` the inner run opens, and does not close the outer one.
    if (mayOpen && /[\p{L}\p{N}]/u.test(after) && opener.length + rest.length === 3) break;
    const length = Math.min(2, opener.length, rest.length);
    const tag = marker === '~' ? 's' : length === 2 ? 'strong' : 'em';
    nodes.push({ tag, children: nodes.splice(place + 1) });
    nodes[place] = opener.slice(length);
    openers.length = nodes[place] ? index + 1 : index;
    rest = rest.slice(length);
  }
  if (rest && mayOpen && openers.push(nodes.length) > MOST_OPENERS) openers.shift();
  nodes.push(rest);
}

export function parseInline(text: string, isInLink = false): MarkdownNode[] {
  const nodes: MarkdownNode[] = [];
  const openers: number[] = [];
  const link = (detail: string, children: MarkdownNode[]): MarkdownNode[] =>
    isInLink ? children : [{ tag: 'a', detail, children }];
  let position = 0;
  for (const { 0: whole, index, groups } of text.matchAll(TOKEN)) {
    const { escaped, code, label, address, bracketed, bare = bracketed, entity, run } = groups!;
    nodes.push(text.slice(position, index));
    position = index + whole.length;
    if (run) addRun(nodes, openers, run, text[index - 1], text[position]);
    else if (code) nodes.push({ tag: 'code', children: [code.replace(/^ (.+) $/, '$1')] });
    else if (bare) nodes.push(...link(bare, [bare]));
    else if (entity) nodes.push(entities[entity] ?? '\n');
    else if (escaped) nodes.push(escaped);
    // An image becomes a link too: fetching an address that the model wrote would let it send out what it has read.
    else nodes.push(...link(address!, label ? parseInline(label, true) : [address!]));
  }
  return [...nodes, text.slice(position)];
}
