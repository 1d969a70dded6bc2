// Builds sdk/dist. Node loads the one ES module for `require` too, so only the types come twice.
import { execFileSync } from 'node:child_process';
import { cpSync, globSync, writeFileSync } from 'node:fs';

execFileSync('tsc', ['--project', 'sdk'], { stdio: 'inherit' });
for (const file of globSync('**/*.d.ts', { cwd: 'sdk/dist', exclude: ['require'] })) {
  cpSync(`sdk/dist/${file}`, `sdk/dist/require/${file}`);
}
writeFileSync('sdk/dist/require/package.json', '{ "type": "commonjs" }\n');
