import { expect, test } from 'vitest';
import * as fc from 'fast-check';
import { parseMarkdown } from '../../widget/chat/markdown/blocks.ts';
import { chooseLanguage } from '../../widget/chat/strings/language.ts';
import { closeUnfinished } from '../../widget/chat/markdown/unfinished.ts';

test.each([
  ['Due **tomor', 'Due **tomor**'],
  ['Due **tomorrow*', 'Due **tomorrow**'],
  ['Due **next ', 'Due **next**'],
  ['Due **', 'Due '],
  ['Run `npm te', 'Run `npm te`'],
  ['Run `', 'Run '],
  ['See [the invoice](https://exa', 'See the invoice'],
  ['```js\na ** b', '```js\na ** b'],
  ['```js\na\n``', '```js\na'],
  ['```js\na\n```', '```js\na\n```'],
  ['Use `a ** b` here', 'Use `a ** b` here'],
  ['**Done** and [linked](/a)', '**Done** and [linked](/a)'],
])('a stream cut at %j is shown as %j', (text, shown) => {
  expect(closeUnfinished(text)).toBe(shown);
});

test.each([
  ['ar-EG', 'rtl', 'إرسال'],
  ['HE_il ', 'rtl', 'שליחה'],
  ['iw', 'rtl', 'שליחה'],
  ['fa', 'rtl', 'Send'],
  ['de', 'ltr', 'Send'],
  ['', 'ltr', 'Send'],
])('the language %j reads %s', (tag, direction, send) => {
  expect(chooseLanguage(tag)).toMatchObject({ direction, strings: { send } });
});

/** Writes a tree as `tag[detail](children)`. */
function outline(node): string {
  if (typeof node === 'string') return node;
  const details = [node.detail, node.start, ...Object.values(node.style ?? {})].filter(Boolean);
  return `${node.tag}${details.length > 0 ? `[${details}]` : ''}(${node.children.map(outline).join('')})`;
}
const parsed = (text: string) => parseMarkdown(text).map(outline).join(' ');

test.each([
  ['**a** *b* __c__ _d_ ~~e~~', 'strong(a) em(b) strong(c) em(d) s(e)'],
  ['***a***', 'em(strong(a))'],
  ['**a *b* c**', 'strong(a em(b) c)'],
  ['**a *b***', 'strong(a em(b))'],
  ['*a **b** c*', 'em(a strong(b) c)'],
  ['**a (*b*)**', 'strong(a (em(b)))'],
  ['**Total:** $5, **注意：**这是', 'strong(Total:) $5, strong(注意：)这是'],
  [
    '2 * 3 * 4, 2*3*4, snake_case_name, ~5 to ~6, $1 and $2, ****',
    '2 * 3 * 4, 2*3*4, snake_case_name, ~5 to ~6, $1 and $2, ****',
  ],
  ['**unclosed and \\*escaped\\*', '**unclosed and *escaped*'],
  ['`a *b* <c>` and `` ` ``', 'code(a *b* <c>) and code(`)'],
  ['[a **b**](https://x.test/a_(b) "Title")', 'a[https://x.test/a_(b)](a strong(b))'],
  ['[https://x.test](https://y.test)', 'a[https://y.test](https://x.test)'],
  ['![chart](https://x.test/c.png)', 'a[https://x.test/c.png](chart)'],
  ['(see https://x.test/a_b_c?d=1).', '(see a[https://x.test/a_b_c?d=1](https://x.test/a_b_c?d=1)).'],
  [
    '**https://x.test**, <https://y.test>',
    'strong(a[https://x.test](https://x.test)), a[https://y.test](https://y.test)',
  ],
  ['a &amp; b<br>c <b>d</b> [1] #5', 'a & b\nc <b>d</b> [1] #5'],
])('the text %j reads %j', (text, expected) => {
  expect(parsed(text)).toBe(`p(${expected})`);
});

test.each([
  ['# A #\r\nb\r\nc\r\n\r\n---\r\n> d\r\n> - e', 'h3(A) p(b\nc) hr() blockquote(p(d)ul(li(p(e))))'],
  [
    'Steps:\n3. a\n  - b\n\t- c\n\n4. d\n\n   e\n\nf',
    'p(Steps:) ol[3](li(p(a)ul(li(p(b))li(p(c))))li(p(d)p(e))) p(f)',
  ],
  ['- a\n    - b\n        - c\n1. d', 'ul(li(p(a)ul(li(p(b)ul(li(p(c))))))) ol[1](li(p(d)))'],
  ['- [x] a\n- [ ] b', 'ul(li["☑ "](p(a))li["☐ "](p(b)))'],
  ['1. Run:\n   ```sh\n   a\n\n     b\n   ```\n2. Done', 'ol[1](li(p(Run:)pre[sh](a\n\n  b))li(p(Done)))'],
  ['````md\n```\n# a\n```\n````', 'pre[md](```\n# a\n```)'],
  ['```go\n\tunclosed', 'pre[go](\tunclosed)'],
  [
    'x\n| a | b |\n|:-:|--:|\n| `c\\|d` | |\ny',
    'p(x) table(thead(tr(th[center](a)th[end](b)))tbody(tr(td[center](code(c|d))td[end]()))) p(y)',
  ],
  ['a | b\n--- | ---\n1 | 2', 'table(thead(tr(th(a)th(b)))tbody(tr(td(1)td(2))))'],
])('the blocks of %j are %j', (text, expected) => {
  expect(parsed(text)).toBe(expected);
});

test('no mix of syntax loses or repeats a word', async () => {
  const pieces = [
    'Z',
    'Z',
    ' ',
    '\n',
    '\n\n',
    '*',
    '**',
    '_',
    '~~Z',
    '`Z',
    '- ',
    '1. ',
    '> ',
    '# ',
    '|',
    '\n|-|\n',
    '[',
    ']',
    '\\',
    '  ',
  ];
  const count = (text: string) => text.split('Z').length;
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: 'max' }), (parts) => {
      expect(count(parsed(parts.join('')))).toBe(count(parts.join('')));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each(['> ', '- ', '*a ', '[', '[a](', '`a``'])(
  '%j repeated 20,000 times is read without overflow',
  (piece) => {
    expect(parsed(`${piece.repeat(20_000)}end`)).toContain('end');
  },
);
