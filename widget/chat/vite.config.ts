import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  plugins: [
    {
      // The SDK ships the same file as `@tenon/sdk/chat`, for hosts that bundle it.
      name: 'copy-to-sdk',
      writeBundle: ({ dir }) =>
        cpSync(dir!, join(import.meta.dirname, '../../sdk/dist'), { recursive: true }),
    },
  ],
  build: {
    outDir: '../../dist/browser/chat',
    emptyOutDir: true,
    // The first versions with light-dark(), :dir() and URL.parse.
    target: ['chrome126', 'firefox126', 'safari18'],
    lib: { entry: 'main.tsx', formats: ['es'], fileName: () => 'chat.js' },
    // Library mode would keep the white space, for a later bundler.
    rolldownOptions: { output: { minify: true } },
  },
});
