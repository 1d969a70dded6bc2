// Builds sdk/dist. Node loads the one ES module for `require` too, so only the types come twice.
import { execFileSync } from 'node:child_process';
import { cpSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { transformWithOxc } from 'vite';

execFileSync('tsc', ['--project', 'sdk'], { stdio: 'inherit' });
// tsc wraps a computed import in a function of its own, which hides the comments that bundlers look for.
const importer = 'sdk/widget/import-script.ts';
const { code } = await transformWithOxc(readFileSync(importer, 'utf8'), importer);
writeFileSync('sdk/dist/widget/import-script.js', code);

for (const file of globSync('**/*.d.ts', { cwd: 'sdk/dist', exclude: ['require'] })) {
  cpSync(`sdk/dist/${file}`, `sdk/dist/require/${file}`);
}
writeFileSync('sdk/dist/require/package.json', '{ "type": "commonjs" }\n');
