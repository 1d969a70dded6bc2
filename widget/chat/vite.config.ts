import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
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
