import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  build: {
    outDir: '../../dist/browser/loader',
    emptyOutDir: true,
    lib: { entry: 'main.ts', name: 'Tenon', formats: ['iife'], fileName: () => 'loader.js' },
  },
});
