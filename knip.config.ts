import type { KnipConfig } from 'knip';

export default {
  workspaces: {
    '.': {
      // What is started by path, or only adds types.
      entry: [
        'infra/cli/main.ts',
        'infra/build/*.ts',
        'infra/background-thread.ts',
        'workers/sandbox-host/main.ts',
        'workflows/{index,carry-trace}.ts',
        'activities/*/tables.ts',
        '{dashboard,widget/*}/{main.ts,main.tsx,vite.config.ts}',
        'examples/*/{main,start}.ts',
        'examples/saas/web/main.tsx',
        'test/*/{main,check,soak,soak.config,save-history}.ts',
      ],
      // It runs outside the checkout, with the peer's own packages.
      ignore: ['test/bench/peers/ai-sdk/**'],
      // For the copy of the SDK in the server's package, a style sheet, a script, and the workspace.
      ignoreDependencies: ['@cfworker/json-schema', '@fontsource-variable/inter', 'oxfmt', '@tenon/sdk'],
      ignoreBinaries: ['bwrap'],
      ignoreUnresolved: ['/bundled.js'],
    },
    sdk: {},
  },
  ignoreExportsUsedInFile: true,
} satisfies KnipConfig;
