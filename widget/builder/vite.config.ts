import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  build: {
    outDir: '../../dist/browser/builder',
    emptyOutDir: true,
    // The first versions with light-dark() and URL.parse.
    target: ['chrome126', 'firefox126', 'safari18'],
    lib: { entry: 'main.tsx', formats: ['es'], fileName: () => 'builder.js' },
    // With no hash in its name, the editor is still found by a builder.js that was cached before an upgrade.
    rolldownOptions: {
      preserveEntrySignatures: 'allow-extension',
      output: { minify: true, chunkFileNames: '[name].js' },
    },
  },
});
