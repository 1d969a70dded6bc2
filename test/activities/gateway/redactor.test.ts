import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Redactor } from '../../../activities/gateway/redactor.ts';

function knowing(...secrets: string[]) {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.track(secret);
  return redactor;
}

const hex = (character: string, width: number) => character.charCodeAt(0).toString(16).padStart(width, '0');
const escapeJson = (text: string, which: RegExp) =>
  text.replace(which, (character) => `\\u${hex(character, 4)}`);
const base64 = (text: string) => Buffer.from(text).toString('base64');

const encoders = {
  raw: (text) => text,
  url: encodeURIComponent,
  'url in lower case': (text) => encodeURIComponent(text).replace(/%../g, (escape) => escape.toLowerCase()),
  'url with slashes kept': (text) => encodeURIComponent(text).replaceAll('%2F', '/'),
  'url twice': (text) => encodeURIComponent(encodeURIComponent(text)),
  form: (text) => new URLSearchParams({ a: text }).toString().slice(2),
  json: (text) => JSON.stringify(text).slice(1, -1),
  'json in ASCII': (text) => escapeJson(text, /[^\w]/g),
  html: (text) => text.replace(/[&<>"']/g, (character) => `&#x${hex(character, 2)};`),
  base64,
  base64url: (text) => Buffer.from(text).toString('base64url'),
  'base64 in a url': (text) => encodeURIComponent(base64(text)),
};

const secrets = fc
  .array(fc.constantFrom(...'aZ09-_ &+"/\\=?<é€', '😀'), { minLength: 8, maxLength: 40 })
  .map((characters) => `k${characters.join('')}y`);

test.each(Object.entries(encoders))(
  'a secret echoed as %s is redacted in text and in JSON',
  async (_name, encode) => {
    const property = fc.property(secrets, (secret) => {
      const redactor = knowing(secret);
      const echo = `before,${encode(secret)},after`;
      expect(redactor.text(echo)).toBe('before,[REDACTED],after');
      const json = JSON.stringify({ [echo]: [echo] });
      for (const written of [json, json.replaceAll('/', '\\/'), escapeJson(json, /[^ -~]|[&<Z]/g)]) {
        expect(JSON.parse(redactor.json(written))).toEqual({
          'before,[REDACTED],after': ['before,[REDACTED],after'],
        });
      }
    });
    await fc.assert(property, { seed: 3, numRuns: 100 });
  },
);

test('a secret inside longer base64 is redacted wherever it starts', async () => {
  const property = fc.property(secrets, fc.string(), fc.string(), (secret, before, after) => {
    const pieces = knowing(secret)
      .text(base64(before + secret + after))
      .split('[REDACTED]');
    expect(pieces).toHaveLength(2);
    // What is left is the neighbours, and at most one shared character on each side, with padding.
    expect(pieces.join('').length).toBeLessThanOrEqual(((before.length + after.length) * 4) / 3 + 5);
  });
  await fc.assert(property, { seed: 4 });
});

test('JSON that holds no secret keeps its value, and any secret leaves it valid', async () => {
  const property = fc.property(fc.json(), fc.string({ minLength: 1 }), (json, secret) => {
    expect(JSON.parse(knowing('not-in-the-json').json(json))).toEqual(JSON.parse(json));
    expect(() => JSON.parse(knowing(secret).json(json))).not.toThrow();
  });
  await fc.assert(property, { seed: 5, numRuns: 300 });
});

test('credential fields are redacted, and ordinary fields that resemble them are not', () => {
  const hidden = ['access_token', 'refreshToken', 'client_secret', 'API-Key', 'password', 'Authorization'];
  const kept = [
    'next_page_token',
    'nextToken',
    'token',
    'key',
    'token_type',
    'secretary',
    'password_changed_at',
  ];
  const json = JSON.stringify([Object.fromEntries([...hidden, ...kept].map((name) => [name, 'va"lue']))]);
  const expected = Object.fromEntries([
    ...hidden.map((name) => [name, '[REDACTED]']),
    ...kept.map((name) => [name, 'va"lue']),
  ]);
  expect(JSON.parse(knowing().json(json))).toEqual([expected]);
  expect(JSON.parse(knowing().text(json))).toEqual([expected]);
  expect(knowing().text('?access_token=abc&page_access_token_id=1')).toBe(
    '?access_token=[REDACTED]&page_access_token_id=1',
  );
});

test('a numeric secret is redacted as a number', () => {
  expect(knowing('123456').json('{"pin":123456,"id":91234567}')).toBe('{"pin":"[REDACTED]","id":91234567}');
});

test('a very short secret does not shred ordinary text', () => {
  expect(knowing('x').json('{"x":"x","text":"next box"}')).toBe('{"x":"[REDACTED]","text":"next box"}');
});

test('a secret that starts with another is redacted whole', () => {
  expect(knowing('account-1', 'account-1-private').text('is account-1-private')).toBe('is [REDACTED]');
});

test('a value that tool code declared sensitive cannot split a credential', () => {
  const redactor = knowing('live-credential');
  redactor.trackDerived('a long text that ends with l');
  expect(redactor.text('a long text that ends with live-credential')).not.toContain('credential');
});
