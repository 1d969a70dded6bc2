import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

test("each computed import in the built SDK begins with the comments that hosts' bundlers look for", () => {
  const computed = globSync('sdk/dist/**/*.js', { exclude: ['sdk/dist/chat.js'] }).flatMap(
    (file) =>
      readFileSync(file, 'utf8')
        .replaceAll(/\s+/g, ' ')
        .match(/\bimport\((?!['"])[^)]*/g) ?? [],
  );
  expect(computed).toEqual([
    expect.stringMatching(/^import\( ?\/\* @vite-ignore \*\/ \/\* webpackIgnore: true \*\/ url/),
  ]);
});
