import { expect, test } from 'vitest';
import { describeCurlCommands, maskCurlCredentials } from '../../../activities/documentation/curl.ts';
import { findLinks, maskPrivateLinks } from '../../../activities/documentation/links.ts';
import { readPasted } from '../../../activities/documentation/pasted.ts';
import { readSections } from '../../../activities/documentation/material.ts';
import { splitSections } from '../../../activities/documentation/sections.ts';

const SITE = 'https://a.example/v1';

test.each([
  [SITE, [SITE]],
  [`\uFEFF  <${SITE}>\r\n`, [SITE]],
  [`Make a tool.\r\n${SITE}\r\nThanks`, [SITE]],
  [`Use [this](${SITE}), please.`, [SITE]],
  [`The docs are at ${SITE}.`, [SITE]],
  [`Build a price lookup from ${SITE}`, [SITE]],
  [`Look it up (see ${SITE}/Prices_(old))`, [`${SITE}/Prices_(old)`]],
  [`התיעוד כאן: ${SITE}\u200f`, [SITE]],
  [`Send GET ${SITE}/docs`, []],
  [`Base URL: ${SITE}`, []],
  [`Post each order to ${SITE}/orders`, []],
  [`curl -X DELETE \\\n  ${SITE}`, []],
  [`Like so:\n\`\`\`\n${SITE}\n\`\`\``, []],
  [`${SITE}/users/{id}`, []],
  [`Use [${SITE}](${SITE})`, [SITE]],
  [`For the server [here](${SITE})`, [SITE]],
  [`Docs:\n- ${SITE}\n- ${SITE}/b`, [SITE, `${SITE}/b`]],
  [`Docs: “${SITE}”, and ${SITE}/b，谢谢`, [SITE, `${SITE}/b`]],
  [`Docs: \`${SITE}\``, [SITE]],
  [`Docs: <${SITE}|here>`, [SITE]],
  [`תבנה כלי מהקישור ${SITE}`, [SITE]],
  ['It is on docs.a.example/api.', ['https://docs.a.example/api']],
  ['Wrap this endpoint: https://docs.a.example/orders', ['https://docs.a.example/orders']],
  [`GET [${SITE}/docs/1](${SITE}/docs/1)`, []],
  [`**GET** ${SITE}/docs/1`, []],
  [`**Request URL:**\n${SITE}`, []],
  [`Endpoints:\n${SITE}\n${SITE}/b`, []],
  [`fetch("${SITE}/reference/1")`, []],
  [`wget ${SITE}/docs/1`, []],
  [`It answers {"documentation_url": "${SITE}"}`, []],
  [`~~~\n${SITE}\n~~~`, []],
  [`![Logo](${SITE}/logo.png)`, []],
  [`openapi: 3.0.0\nservers:\n  - url: ${SITE}/openapi`, []],
])('the links in %j are %j', (text, links) => {
  expect(findLinks(text, 'message')).toEqual(links);
});

test.each([
  [`curl ${SITE}?a=1`, `GET ${SITE}?a=1`],
  [`curl -G "${SITE}" -d a=1 --data-urlencode 'b=2'`, `GET ${SITE}?a=1&b=2`],
  [
    `$ curl -XPUT ${SITE} ^\r\n --json '{\n"a": 1}'`,
    `PUT ${SITE}\nContent-Type: application/json\n\n{\n"a": 1}`,
  ],
  [
    `curl --url ${SITE} -u $KEY: -F file=@a.txt`,
    `POST ${SITE}\nAuthorization: Basic (HTTP Basic of $KEY:)\nContent-Type: multipart/form-data\n\nfile=@a.txt`,
  ],
  [`curl ${SITE} -H “Accept: text/csv”`, `GET ${SITE}\nAccept: text/csv`],
  [`curl ${SITE}?a=1&b=2`, `GET ${SITE}?a=1&b=2`],
])('%j sends %j', (command, request) => {
  expect(describeCurlCommands(`Try this:\n${command}\nThat's all.`)).toEqual([request]);
});

test.each([
  "-H 'Authorization: Bearer SECRET'",
  '-H "x-shop-access-token: SECRET"',
  '-u me:SECRET',
  '-u SECRET:',
  "-b 'SECRET'",
  '-d client_secret=SECRET',
  `--json '{"password": "SECRET"}'`,
  "--url 'https://b.example/?q=1&api_key=SECRET'",
])('the credential in %s is masked', (option) => {
  const command = `curl ${SITE} ${option}`;
  expect(maskCurlCredentials(command.replace('SECRET', 'p4ss-w0rd'))).toBe(
    command.replace('SECRET', '[credential]'),
  );
});

test('a private link loses its key or password, and a request keeps its stand-in', () => {
  const text = `[${SITE}?sig=KEY](${SITE}?sig=KEY). Docs: https://KEY@a.example. GET ${SITE}?key=YOURS`;
  expect(maskPrivateLinks(text, 'message')).toBe(text.replaceAll('KEY', 'REDACTED'));
});

test.each([
  ['message', 'It is on docs.a.example/api?token=KEY.'],
  ['documentation', 'a.example/api?token=KEY'],
  ['message', `${SITE}?policy=${'a'.repeat(2000)}&Signature=KEY`],
] as const)('a private link loses its key with no scheme, and at any length (%#)', (kind, text) => {
  const masked = maskPrivateLinks(text, kind);
  expect(masked).not.toContain('KEY');
  expect(findLinks(masked, kind)).toEqual([expect.stringMatching(/=REDACTED$/)]);
});

test('a long document is not searched for links to mask', () => {
  const text = `${SITE}?sig=KEY&data=${'a'.repeat(20_000_000)}`;
  expect(maskPrivateLinks(text, 'documentation') === text).toBe(true);
});

test.each(['text/markdown;charset=utf-8', 'application/octet-stream', ''])(
  'an upload of type "%s" is read',
  async (type) => {
    const upload = `data:${type};base64,${Buffer.from('# שלום').toString('base64')}`;
    expect(await readPasted([upload])).toEqual(['# שלום']);
  },
);

test('stand-ins and ordinary fields of a curl command stay', () => {
  const command = `curl '${SITE}?page_token=abc123def&author=Melville' -H 'Authorization: Bearer YOUR_KEY' -H "X-Api-Key: $API_KEY"`;
  expect(maskCurlCredentials(command)).toBe(command);
});

test.each([
  ['plain', (text) => text],
  ['with a byte-order mark and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['in a code fence', (text) => `\`\`\`yaml\n${text}\`\`\`\n`],
  ['after comments', (text) => `# Ours\n\n---\n${text}`],
])('a pasted description is imported, without its example credentials: %s', async (_form, save) => {
  const yaml = `openapi: 3.0.0\ninfo:\n  title: T\n  description: sk_test_${'Zq81mBv04Lkd72PwXr5t'} is a key\nservers:\n  - url: ${SITE}\npaths:\n  /a:\n    get:\n      operationId: getA\n`;
  const [text] = await readPasted([save(yaml)]);
  expect(readSections({ documents: [{ text }] })).toMatchObject([
    {
      text: expect.stringContaining('REDACTED is a key'),
      imported: expect.stringContaining('"operation":"getA"'),
    },
  ]);
});

test('sections lose nothing, and a comment in code is no heading', () => {
  const text = `# One\n${'a\n'.repeat(200)}\`\`\`\n# not one\n\`\`\`\n## Two\n${'b'.repeat(9000)}`;
  const sections = splitSections(text);
  expect(sections.map(({ title }) => title)).toEqual(['One', 'Two', 'Two']);
  expect(sections.map((section) => section.text).join('')).toBe(text);
});

test('a description that names no server still shows its inputs', () => {
  const get = {
    operationId: 'getA',
    parameters: [{ name: 'since', in: 'query', schema: { type: 'string' } }],
  };
  const [{ imported }] = readSections({
    documents: [{ text: JSON.stringify({ openapi: '3.0.0', paths: { '/a': { get } } }) }],
  });
  expect(imported).toMatch(/baseUrl[^]*"operation":"getA".*since/);
});

test('a Markdown page that quotes a description is prose', () => {
  const text = '# Ships\nNote: see below.\n```yaml\nopenapi: 3.0.0\n```';
  expect(readSections({ documents: [{ text }] })).toEqual([{ text }]);
});

test.each([
  ['is cut short', '{"openapi": "3.0.0", "paths": {"/a": {"get":'],
  ['refers to another file', 'openapi: 3.0.0\npaths:\n  /a:\n    $ref: a.yaml\n'],
])('a pasted description that %s is prose', (_fault, text) => {
  expect(readSections({ documents: [{ text }] })).toEqual([{ text }]);
});

test('the operations that issue a token are kept, however many others are about signing in', () => {
  const issuing = ['/auth/token', '/v1/sessions', '/signin', '/getToken'];
  const others = [...Array.from({ length: 30 }, (_item, index) => `/auth/${index}`), '/checkout/sessions'];
  const operation = { post: { description: 'Words. '.repeat(40) } };
  const paths = Object.fromEntries([...others, ...issuing].map((path) => [path, operation]));
  const [{ text }] = readSections({
    documents: [{ text: JSON.stringify({ openapi: '3.0.0', paths }) }],
    selected: [],
  });
  expect(text.match(/(?<=POST )\S+/g)).toEqual([...others.slice(0, 16), ...issuing]);
});

test('documentation that is only an address is a link, even with no scheme', () => {
  expect(findLinks(' a.example/v1\n', 'documentation')).toEqual([SITE]);
  expect(findLinks('Call a.example/v1', 'documentation')).toEqual([]);
});
