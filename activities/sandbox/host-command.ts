import { createRequire, findPackageJSON } from 'node:module';
import { dirname, extname, join } from 'node:path';
import type { Command, Confinement } from '../../infra/confinement.ts';
import { packageRoot } from '../../infra/package-root.ts';

const FLAGS = [
  // isolated-vm requires it.
  '--no-node-snapshot',
  // Collecting and compiling then happen on the isolate's own thread, where its CPU limit counts them.
  '--single-threaded',
  // An isolate's default nursery is so small that a large reply would be copied many times as it is parsed.
  '--max-semi-space-size=8',
];

const sourceRoot = join(import.meta.dirname, '../..');

/** The host's own code and its two libraries. It sees nothing else of the installation. */
function hostFiles(): string[] {
  const isolatedVm = dirname(findPackageJSON('isolated-vm', import.meta.url)!);
  const loader = createRequire(join(isolatedVm, 'package.json')).resolve('node-gyp-build');
  const folders = ['workers/sandbox-host', 'activities/sandbox', 'sdk/contracts'];
  return [
    ...folders.map((folder) => join(sourceRoot, folder)),
    join(packageRoot, 'package.json'),
    join(sourceRoot, 'sdk/package.json'),
    isolatedVm,
    dirname(loader),
  ];
}

/** Node, with the flags and the confinement of a sandbox host. */
export function confinedNode(confinement: Confinement, args: string[]): Command {
  return confinement.confine(
    { file: process.execPath, args: [...FLAGS, ...args] },
    { readable: hostFiles() },
  );
}

export function hostCommand(confinement: Confinement, niceness: number): Command {
  const entry = join(sourceRoot, `workers/sandbox-host/main${extname(import.meta.filename)}`);
  return confinedNode(confinement, [entry, String(niceness)]);
}
