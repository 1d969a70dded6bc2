// The Markdown that models write. The smallest library with tables would take a fifth of the widget's size.
import { parseInline, type MarkdownElement } from './inline.ts';

const FENCE = /^( *)(`{3,}(?!.*`)|~{3,}) *(\S*)/;
const HEADING = /^ {0,3}#{1,6}(?: |$)/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+•]|(\d{1,9})[.)])(?: +|$)/;
const DIVIDER = /^:?-+:?$/;
const MOST_DEPTH = 16;

/** Reads the block that starts at a line, if it is of this kind, and says at which line the next starts. */
type Reader = (lines: string[], start: number, depth: number) => [MarkdownElement, number] | undefined;

/** The first line from `start` that passes, or the end. */
function findLine(lines: string[], start: number, passes: (line: string, index: number) => unknown): number {
  let index = start;
  while (index < lines.length && !passes(lines[index]!, index)) index++;
  return index;
}

const indentOf = (line: string): number => line.search(/\S|$/);
const outdent = (line: string, width: number): string => line.slice(Math.min(width, indentOf(line)));

const readCode: Reader = (lines, start) => {
  const [, indent, fence, detail] = FENCE.exec(lines[start]!) ?? [];
  if (!fence) return undefined;
  const end = findLine(lines, start + 1, (line) => line.trim().startsWith(fence) && /^[\s`~]+$/.test(line));
  const code = lines.slice(start + 1, end).map((line) => outdent(line, indent!.length));
  return [{ tag: 'pre', detail, children: [code.join('\n')] }, end + 1];
};

const readLine: Reader = (lines, start) => {
  const line = lines[start]!;
  if (RULE.test(line)) return [{ tag: 'hr', children: [] }, start + 1];
  if (!HEADING.test(line)) return undefined;
  // One level, under the panel's own heading, keeps the page's outline whole.
  const text = line.replace(HEADING, '').replace(/ #+$/, '').trim();
  return [{ tag: text ? 'h3' : 'p', children: parseInline(text) }, start + 1];
};

const readQuote: Reader = (lines, start, depth) => {
  const end = findLine(lines, start, (line) => !QUOTE.test(line));
  if (end === start) return undefined;
  const inner = lines.slice(start, end).map((line) => line.replace(QUOTE, ''));
  return [{ tag: 'blockquote', children: readBlocks(inner, depth + 1) }, end];
};

const readList: Reader = (lines, start, depth) => {
  const first = ITEM.exec(lines[start]!);
  if (!first) return undefined;
  const children: MarkdownElement[] = [];
  let index = start;
  for (
    let item;
    (item = ITEM.exec(lines[index] ?? '')) && !item[2] === !first[2] && !RULE.test(lines[index]!);
  ) {
    const [marker, indent] = item;
    // Models indent by two, three or four spaces, whatever the marker's width.
    const end = findLine(lines, index + 1, (line) => line.trim() && indentOf(line) < indent!.length + 2);
    const text = lines[index]!.slice(marker.length);
    const [box = '', tick] = /^\[([ xX])\] /.exec(text) ?? [];
    const inner = [
      text.slice(box.length),
      ...lines.slice(index + 1, end).map((line) => outdent(line, marker.length)),
    ];
    const style = tick ? { listStyleType: tick === ' ' ? '"☐ "' : '"☑ "' } : undefined;
    children.push({ tag: 'li', style, children: readBlocks(inner, depth + 1) });
    index = end;
  }
  return [first[2] ? { tag: 'ol', start: Number(first[2]), children } : { tag: 'ul', children }, index];
};

function cellsOf(line: string): string[] {
  const cells = line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, '')
    .split(/(?<!\\)\|/);
  return cells.map((cell) => cell.trim().replaceAll('\\|', '|'));
}

function startsTable(lines: string[], index: number): boolean {
  const next = lines[index + 1];
  return Boolean(
    lines[index]!.includes('|') && next?.includes('|') && cellsOf(next).every((cell) => DIVIDER.test(cell)),
  );
}

const readTable: Reader = (lines, start) => {
  if (!startsTable(lines, start)) return undefined;
  const dividers = cellsOf(lines[start + 1]!);
  const row = (line: string, tag: string): MarkdownElement => ({
    tag: 'tr',
    children: cellsOf(line).map((cell, column) => {
      const divider = dividers[column] ?? '';
      const textAlign = divider.endsWith(':') ? (divider.startsWith(':') ? 'center' : 'end') : undefined;
      return { tag: cell ? tag : 'td', style: { textAlign }, children: parseInline(cell) };
    }),
  });
  const end = findLine(lines, start + 2, (line) => !line.includes('|'));
  const head = { tag: 'thead', children: [row(lines[start]!, 'th')] };
  const body = { tag: 'tbody', children: lines.slice(start + 2, end).map((line) => row(line, 'td')) };
  return [{ tag: 'table', children: [head, body] }, end];
};

const readParagraph: Reader = (lines, start) => {
  const end = findLine(
    lines,
    start + 1,
    (line, index) =>
      !line.trim() ||
      [FENCE, HEADING, RULE, QUOTE, ITEM].some((kind) => kind.test(line)) ||
      startsTable(lines, index),
  );
  return [{ tag: 'p', children: parseInline(lines.slice(start, end).join('\n').trim()) }, end];
};

function readBlocks(lines: string[], depth: number): MarkdownElement[] {
  const readers =
    depth < MOST_DEPTH
      ? [readCode, readLine, readQuote, readList, readTable, readParagraph]
      : [readParagraph];
  const blocks: MarkdownElement[] = [];
  for (let index = 0; (index = findLine(lines, index, (line) => line.trim())) < lines.length;) {
    const [block, next] = readers.reduce<ReturnType<Reader>>(
      (found, read) => found ?? read(lines, index, depth),
      undefined,
    )!;
    blocks.push(block);
    index = next;
  }
  return blocks;
}

export function parseMarkdown(text: string): MarkdownElement[] {
  // A tab that indents a list item counts as four spaces. Tabs in code stay.
  return readBlocks(
    text.replace(/^\t+(?=[-*+] |\d+\. )/gm, (tabs) => '    '.repeat(tabs.length)).split(/\r?\n/),
    0,
  );
}
