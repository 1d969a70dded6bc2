import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { packageRoot } from '../../infra/package-root.ts';

test('the demo runs two imported tools on a stack of its own', { timeout: 180_000 }, async () => {
  const env = { ...process.env, DATABASE_URL: 'a database that the demo must leave alone' };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [join(packageRoot, 'infra/cli/main.ts'), 'demo'],
    { env },
  );
  expect(stdout.match(/^\d\. \w+/gm)).toEqual([
    '1. Define',
    '2. Import',
    '3. Set',
    '4. Test',
    '5. Publish',
    '6. Run',
  ]);
  expect(stdout).toMatch(/→ \{"tickets":.*"The export never finishes"/);
});
