import { execFile, spawnSync } from 'node:child_process';
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { packageRoot } from '../../infra/package-root.ts';
import { requestErrorStatus } from '../../sdk/contracts/error-codes.ts';
import { startModelServer } from '../support/model-server.ts';
import { startTenon } from '../support/stack.ts';

const read = (...patterns: string[]) =>
  new Map(
    globSync(patterns.map((pattern) => join(packageRoot, pattern))).map((path) => [
      path,
      readFileSync(path, 'utf8'),
    ]),
  );

const pages = read('*.md', 'docs/*.md');
const source = [...read('{activities,api,infra,workers}/**/*.ts', 'sdk/{,application/}*.ts').values()].join(
  '\n',
);
const CODE_BLOCK = /^```(\w*)\n(.*?)^```$/gms;
const proseOf = (page: string) => page.replaceAll(CODE_BLOCK, '');
const samplesOf = (page: string) =>
  [...page.matchAll(CODE_BLOCK)].flatMap(([, language, code]) => (language === 'ts' ? [code] : []));
const linksOf = (page: string) =>
  Array.from(proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g), ([, link]) => link);

function anchorsOf(page: string) {
  return Array.from(proseOf(page).matchAll(/^#+ (.+)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every TypeScript sample compiles against the SDK', () => {
  // Inside the checkout, so that the samples find its packages.
  const folder = join(packageRoot, 'dist/samples');
  mkdirSync(folder, { recursive: true });
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, page] of pages) {
    for (const [index, code] of samplesOf(page).entries())
      writeFileSync(join(folder, `${basename(path)}-${index + 1}.ts`), code);
  }
  writeFileSync(
    join(folder, 'tsconfig.json'),
    JSON.stringify({ extends: '../../tsconfig.json', include: ['*.ts'], exclude: [] }),
  );
  const { status, stdout } = spawnSync('tsc', ['--project', folder], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test("the README's sample runs, and prints the agent's answer", async () => {
  const model = await startModelServer(({ instructions, prompt }) => `${instructions} / ${prompt}`);
  onTestFinished(() => model.close());
  const tenon = await startTenon(model.settings());
  onTestFinished(() => tenon.stop());
  const [sample] = samplesOf(pages.get(join(packageRoot, 'README.md'))!);
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--input-type=module-typescript', '--eval', sample.replace('http://127.0.0.1:4400', tenon.url)],
    { cwd: packageRoot, env: { TENON_URL: tenon.url, TENON_TOKEN: tenon.ownerKey } },
  );
  expect(stdout).toMatch(/Be brief\..* \/ Which tickets are open\?\n$/s);
});

test('every link leads to a file, and to a heading that it has', () => {
  const broken = [...pages].flatMap(([path, page]) =>
    linksOf(page).flatMap((link) => {
      const [file, anchor] = link.split('#');
      const target = file ? resolve(dirname(path), file) : path;
      const exists = anchor ? anchorsOf(pages.get(target) ?? '').includes(anchor) : existsSync(target);
      return exists ? [] : [`${basename(path)}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

test('the README links every page', () => {
  const linked = linksOf(pages.get(join(packageRoot, 'README.md'))!);
  expect(globSync('docs/*.md', { cwd: packageRoot }).filter((page) => !linked.includes(page))).toEqual([]);
});

test('the configuration page has exactly the settings that are read', () => {
  const settingsIn = (text: string) => [...new Set(text.match(/\bTENON_[A-Z_]+/g))].toSorted();
  expect(settingsIn(pages.get(join(packageRoot, 'docs/configuration.md'))!)).toEqual(settingsIn(source));
});

test('every code of a refusal is explained', () => {
  const manual = [...pages.values()].join('\n');
  expect(Object.keys(requestErrorStatus).filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});
