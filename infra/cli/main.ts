#!/usr/bin/env node
import { enableCompileCache } from 'node:module';
import { StartError } from '../start-error.ts';

enableCompileCache();

interface Command {
  summary: string;
  run(): Promise<void>;
}

const commands: Record<string, Command> = {
  start: {
    summary: 'Run everything: the API, the worker, and Postgres and Temporal unless you name your own.',
    run: async () => (await import('./serve.ts')).serve(['api', 'worker']),
  },
  demo: {
    summary: 'Take an example API from its OpenAPI file to running tools. --keep leaves it running.',
    run: async () => (await import('./demo.ts')).demo(),
  },
  api: {
    summary: 'Run only the API.',
    run: async () => (await import('./serve.ts')).serve(['api']),
  },
  worker: {
    summary: 'Run only the worker.',
    run: async () => (await import('./serve.ts')).serve(['worker']),
  },
  migrate: {
    summary: 'Bring the schema of DATABASE_URL up to date. Every start does this too.',
    run: async () => (await import('./maintenance.ts')).migrateDatabase(),
  },
  'rotate-master-key': {
    summary: 'Move DATABASE_URL from TENON_PREVIOUS_MASTER_KEY to TENON_MASTER_KEY.',
    run: async () => (await import('./maintenance.ts')).rotateKey(),
  },
};

const name = process.argv[2] ?? 'help';
if (Object.hasOwn(commands, name)) {
  try {
    await commands[name]!.run();
  } catch (error) {
    console.error(error instanceof StartError ? error.message : error);
    process.exitCode = 1;
  }
} else {
  const lines = Object.entries(commands).map(([command, { summary }]) => `  ${command.padEnd(20)}${summary}`);
  console.log(['Usage: tenon <command>', '', ...lines].join('\n'));
  process.exitCode = ['help', '--help', '-h'].includes(name) ? 0 : 2;
}
// Temporal's native runtime keeps the event loop alive.
process.exit();
