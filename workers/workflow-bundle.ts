import { existsSync, globSync, readFileSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { newId, sha256 } from '../infra/ids.ts';
import { packageRoot } from '../infra/package-root.ts';

const SOURCES = ['workflows/**/*.ts', 'sdk/contracts/*.ts', 'node_modules/@temporalio/workflow/package.json'];

/** Where the installed package, which has no source to bundle, keeps its workflows. */
export const BUILT_BUNDLE: string = join(packageRoot, 'dist/server/workflow-bundle.js');

/** The path of the bundled workflows. Bundling takes seconds, so it happens once for each state of their source. */
export async function workflowBundlePath(): Promise<string> {
  if (import.meta.filename.endsWith('.js')) return BUILT_BUNDLE;
  const files = globSync(SOURCES, { cwd: packageRoot }).toSorted();
  const fingerprint = sha256(files.map((file) => readFileSync(join(packageRoot, file), 'utf8')).join());
  const path = join(packageRoot, 'dist/workflow-bundles', `${fingerprint}.js`);
  if (existsSync(path)) return path;

  const { code } = await bundleWorkflowCode({
    workflowsPath: join(packageRoot, 'workflows/index.ts'),
    workflowInterceptorModules: [join(packageRoot, 'workflows/carry-trace.ts')],
    logger: new DefaultLogger('ERROR'),
  });
  const unfinished = `${path}.${newId('new')}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(unfinished, code);
  await rename(unfinished, path);
  return path;
}
