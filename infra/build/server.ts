// Builds dist/server. Node strips no types under node_modules, so the installed package is JavaScript.
import { execFileSync } from 'node:child_process';
import { cpSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { BUILT_BUNDLE, workflowBundlePath } from '../../workers/workflow-bundle.ts';

rmSync('dist/server', { recursive: true, force: true });
execFileSync('tsc', ['--project', 'infra/build'], { stdio: 'inherit' });
cpSync(await workflowBundlePath(), BUILT_BUNDLE);
cpSync('examples/helpdesk/openapi.yaml', 'dist/server/examples/helpdesk/openapi.yaml');

// The demo uses the copy of the SDK that this package exports.
for (const file of globSync('dist/server/examples/**/*.js')) {
  writeFileSync(file, readFileSync(file, 'utf8').replaceAll("'@tenon/sdk'", "'tenon'"));
}
