import { basename, join } from 'node:path';
import type { UserConfig } from 'vite';

/** How a folder with an index.html becomes one of Tenon's own pages, with its files under `/pages/<folder>/`. */
export function pageBuild(root: string): UserConfig {
  const name = basename(root);
  return {
    root,
    base: `/pages/${name}/`,
    oxc: { jsx: { importSource: 'preact' } },
    build: {
      outDir: join(import.meta.dirname, '../../dist/browser', name),
      emptyOutDir: true,
      // The pages' Content-Security-Policy refuses data: URLs.
      assetsInlineLimit: 0,
      // Old enough for every current browser, and new enough to leave light-dark() as it is.
      cssTarget: ['chrome123', 'safari17.5', 'firefox120'],
    },
  };
}
