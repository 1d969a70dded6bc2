import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** What each peer needs from npm. */
const packages = {
  executor: ['executor@1.5.9'],
  'temporal-ai-sdk': [
    ...['ai-sdk', 'client', 'worker', 'workflow', 'workflow-streams'].map(
      (name) => `@temporalio/${name}@1.23.0`,
    ),
    'ai@7.1.24',
    '@ai-sdk/openai@4.0.145',
    'zod@4.7.2',
  ],
};

export const ISOLATED = 'TENON_BENCH_ISOLATED';

const folderOf = (peer: string) =>
  join(process.env.TENON_BENCH_PEERS || join(homedir(), '.cache/tenon-bench-peers'), peer);

export function installPeers() {
  for (const [peer, names] of Object.entries(packages)) {
    mkdirSync(folderOf(peer), { recursive: true });
    const options = ['--prefix', folderOf(peer), '--ignore-scripts', '--no-audit', '--no-fund'];
    execFileSync('npm', ['install', ...options, ...names], { stdio: 'inherit' });
  }
}

/** The folder with the peer's node_modules. Nothing if it is not installed, or could reach more than loopback. */
export function findPeer(peer: keyof typeof packages) {
  return process.env[ISOLATED] && existsSync(join(folderOf(peer), 'node_modules'))
    ? folderOf(peer)
    : undefined;
}
