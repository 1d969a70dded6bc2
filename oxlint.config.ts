import { defineConfig, type OxlintOverride } from 'oxlint';

/** What each top folder may import, besides itself. */
const layers: Record<string, string[]> = {
  api: ['workflows', 'activities', 'infra', 'sdk'],
  workers: ['workflows', 'activities', 'infra', 'sdk'],
  activities: ['infra', 'sdk'],
  workflows: ['sdk'],
  infra: ['sdk'],
  sdk: [],
  widget: ['sdk'],
  dashboard: ['sdk', 'widget'],
  examples: [],
};

/** A subject under activities/ imports only subjects in lower rows. */
const subjectRows: string[][] = [
  ['reports', 'retention'],
  ['conversations', 'generation'],
  ['agents'],
  ['implementations'],
  ['executor', 'applications', 'documentation', 'models', 'members'],
  ['gateway'],
  ['webhooks'],
  ['accounts', 'egress', 'vault', 'sandbox', 'calls', 'openapi'],
];

interface Ban {
  group: string[];
  message: string;
  allowTypeImports?: boolean;
}

const above = (path: string): string[] => [1, 2, 3, 4].map((depth) => '../'.repeat(depth) + path);

function layerBans(layer: string): Ban[] {
  return [...Object.keys(layers), 'test']
    .filter((other) => other !== layer && !layers[layer]?.includes(other))
    .map((other) => ({
      group: above(`${other}/**`),
      message: `${layer}/ does not import ${other}/. See docs/architecture.md.`,
      allowTypeImports: layer === 'workflows' && other === 'activities',
    }));
}

function restrict(files: string, patterns: Ban[]): OxlintOverride {
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

const subjectOverrides = subjectRows.flatMap((row, index) =>
  row.map((subject) => {
    const others = subjectRows
      .slice(0, index + 1)
      .flat()
      .filter((other) => other !== subject);
    const group = [...others.flatMap((other) => above(`${other}/**`)), ...above('services.ts')];
    return restrict(`activities/${subject}/**`, [
      ...layerBans('activities'),
      { group, message: `${subject} imports only subjects in lower rows. See docs/architecture.md.` },
    ]);
  }),
);

export default defineConfig({
  plugins: ['typescript', 'import', 'oxc', 'unicorn', 'vitest'],
  categories: { correctness: 'error' },
  rules: {
    'import/no-cycle': 'error',
    'typescript/no-explicit-any': 'error',
    'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
    'vitest/require-mock-type-parameters': 'off',
    'vitest/expect-expect': ['error', { assertFunctionNames: ['expect', 'expect.*', 'expect*'] }],
  },
  overrides: [
    ...Object.keys(layers).map((layer) => restrict(`${layer}/**`, layerBans(layer))),
    ...subjectOverrides,
    // The command line and the build put the parts together.
    { files: ['infra/cli/**', 'infra/build/**'], rules: { 'no-restricted-imports': 'off' } },
    { files: ['test/**'], rules: { 'typescript/explicit-function-return-type': 'off' } },
  ],
});
