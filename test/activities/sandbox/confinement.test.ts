import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { confinedNode, hostCommand } from '../../../activities/sandbox/host-command.ts';
import { Host } from '../../../activities/sandbox/host.ts';
import { Sandbox } from '../../../activities/sandbox/sandbox.ts';
import { readSettings } from '../../../infra/config.ts';
import { chooseConfinement } from '../../../infra/confinement.ts';
import { packageRoot } from '../../../infra/package-root.ts';

const folder = mkdtempSync(join(tmpdir(), 'tenon-confinement-'));
const keyFile = join(folder, 'data/master-key');
mkdirSync(join(folder, 'data'));
writeFileSync(keyFile, 'planted');
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

const log = { warn: vi.fn() };
const choose = (environment, runsEverything = false) =>
  chooseConfinement(
    readSettings({ TENON_DATA_DIR: join(folder, 'data'), ...environment }),
    runsEverything,
    log,
  );

async function output({ file, args }) {
  return JSON.parse((await promisify(execFile)(file, args, { env: {} })).stdout);
}

/** Says what a process can reach of the things that this test has set up. */
const probe = (port) => `
  const fs = require('fs');
  const can = (act) => { try { act(); return true; } catch { return false; } };
  const say = (listener) => console.log(JSON.stringify({
    listener,
    dataFolder: can(() => fs.readFileSync(${JSON.stringify(keyFile)})),
    checkout: can(() => fs.readFileSync(${JSON.stringify(join(packageRoot, 'infra/config.ts'))})),
    parent: can(() => process.kill(${process.pid}, 0)),
    changeOwnCode: can(() => fs.accessSync(${JSON.stringify(join(packageRoot, 'workers/sandbox-host'))}, fs.constants.W_OK)),
  }));
  const socket = require('net').connect(${port}, '127.0.0.1');
  socket.on('connect', () => (say(true), socket.destroy())).on('error', () => say(false));`;

describe.runIf(process.platform === 'linux')('on Linux', () => {
  test('a confined process reaches none of what an unconfined one does', async () => {
    await using server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const args = ['--eval', probe(server.address().port)];
    const all = (reach) => ({
      listener: reach,
      dataFolder: reach,
      checkout: reach,
      parent: reach,
      changeOwnCode: reach,
    });
    expect(await output(confinedNode(await choose({ TENON_CONFINEMENT: 'off' }), args))).toEqual(all(true));
    expect(await output(confinedNode(await choose({}), args))).toEqual(all(false));
  });

  test('the data folder stays hidden inside a folder that is shown', async () => {
    const command = {
      file: process.execPath,
      args: ['--print', `JSON.stringify(fs.readdirSync('${folder}', { recursive: true }))`],
    };
    expect(await output((await choose({})).confine(command, { readable: [folder] }))).toEqual(['data']);
  });

  test('a host that is closed while it starts leaves nothing behind', async () => {
    const command = hostCommand(await choose({}), 0);
    // `close` resolves only when no process holds the host's pipes any more.
    const closeAfter = async (delay) => {
      const host = new Host(command, log);
      await setTimeout(delay);
      await host.close();
      return host.alive;
    };
    for (const delay of [0, 1, 2, 3, 4, 6, 8, 12]) expect(await closeAfter(delay)).toBe(false);
  });

  test('the real host has its own namespaces, no capabilities and none of the environment', async () => {
    vi.stubEnv('TENON_MASTER_KEY', 'planted');
    await using sandbox = await Sandbox.start({ confinement: await choose({}), log });
    const childOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim();
    const host = childOf(childOf(sandbox.hosts[0].pid));
    const read = (name) => readFileSync(`/proc/${host}/${name}`, 'utf8');
    expect(read('cmdline')).toContain('sandbox-host/main');
    expect(read('environ')).not.toMatch(/planted|PATH/);
    expect(read('status')).toMatch(/^CapEff:\s+0+$/m);
    expect(read('status')).toMatch(/^NSpid:.*\s2$/m);
    expect(read('net/route').trim().split('\n').slice(1)).toEqual([]);
  });
});

describe('where confinement is unavailable', () => {
  test('an all-in-one stack on loopback starts, with a warning', async () => {
    vi.stubEnv('PATH', folder);
    expect((await choose({}, true)).active).toBe(false);
    expect(log.warn).toHaveBeenLastCalledWith(expect.stringContaining('cannot confine'));
  });

  test.each([
    ['one role', {}, false],
    ['a public address', { TENON_HOST: '0.0.0.0' }, true],
    ['a proxy in front', { TENON_PUBLIC_URL: 'https://tenon.example.test' }, true],
  ])('%s is refused unless it is waived', async (_name, environment, runsEverything) => {
    vi.stubEnv('PATH', folder);
    await expect(choose(environment, runsEverything)).rejects.toThrow(
      /Install bubblewrap.*TENON_CONFINEMENT=off/,
    );
    expect((await choose({ ...environment, TENON_CONFINEMENT: 'off' }, runsEverything)).active).toBe(false);
  });

  test.runIf(process.platform === 'linux')('a bwrap that the kernel refuses is quoted', async () => {
    writeFileSync(
      join(folder, 'bwrap'),
      '#!/bin/sh\necho "No permissions to create new namespace" >&2; exit 1',
      { mode: 0o755 },
    );
    vi.stubEnv('PATH', folder);
    await expect(choose({})).rejects.toThrow('No permissions to create new namespace');
  });
});
