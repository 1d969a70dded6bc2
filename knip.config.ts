import type { KnipConfig } from 'knip';

export default {
  workspaces: {
    '.': {
      // What is started by path, rather than imported.
      entry: [
        'infra/cli/main.ts',
        'infra/build/*.ts',
        'infra/background-thread.ts',
        'workers/sandbox-host/main.ts',
        'workflows/index.ts',
        'activities/*/tables.ts',
        '{dashboard,widget/*}/{main.ts,main.tsx,vite.config.ts}',
        'examples/*/{main,start}.ts',
        'examples/saas/web/main.tsx',
        'test/*/{main,check,soak,soak.config,save-history}.ts',
      ],
    },
    sdk: {},
  },
  ignoreExportsUsedInFile: true,
} satisfies KnipConfig;
