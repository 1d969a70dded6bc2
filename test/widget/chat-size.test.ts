import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';

const gzipped = (name: string) => gzipSync(readFileSync(`dist/browser/${name}/${name}.js`)).length;

test('a page loads at most 3 kB before access is known', () => {
  expect(gzipped('loader')).toBeLessThanOrEqual(3000);
});

test('everything needed to open and chat is at most 30 kB', () => {
  expect(gzipped('loader') + gzipped('chat')).toBeLessThanOrEqual(30_000);
});
