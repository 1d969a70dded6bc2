import type { IncomingMessage } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { limitRefusals, refusalLimits } from '../../api/refused-credentials.ts';
import { TenonError } from '../../sdk/contracts/error.ts';

/** Callers behind one proxy, on a clock that stands still. */
function behind(remoteAddress: string) {
  const now = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => now.mockRestore());
  const lookUp = vi.fn(async (key?: string) => {
    if (key !== 'good') throw new TenonError('UNAUTHORIZED', 'Unknown.');
    return 'verified';
  });
  const send = (authorization?: string, cookie?: string) =>
    limitRefusals({ socket: { remoteAddress }, headers: { authorization, cookie } } as IncomingMessage, () =>
      lookUp(cookie ?? authorization),
    ).catch((error: TenonError) => error.code);
  return { send, lookUp, advance: (ms: number) => now.mockReturnValue(performance.now() + ms) };
}

test.each(['bad', undefined])(
  'repeating the credential %s is limited, with no lookup, and shuts nobody else out',
  async (key) => {
    const { send, lookUp, advance } = behind(`proxy of ${key}`);
    for (let sent = 0; sent < refusalLimits.credential; sent++) expect(await send(key)).toBe('UNAUTHORIZED');
    expect(await send(key)).toBe('RATE_LIMITED');
    expect(lookUp).toHaveBeenCalledTimes(refusalLimits.credential);
    expect([await send('good'), await send(key, 'good'), await send('expired')]).toEqual([
      'verified',
      'verified',
      'UNAUTHORIZED',
    ]);
    advance(1001);
    await expect.poll(() => send(key)).toBe('UNAUTHORIZED');
  },
);

test('an address that keeps changing its credential waits for its refusals, and a good one does not', async () => {
  const { send } = behind('proxy of guesses');
  for (let sent = 0; sent < refusalLimits.address; sent++) await send(`guess ${sent}`);
  const refused = send('expired');
  const good = send('good').then((answer) => new Promise((resolve) => setImmediate(resolve, answer)));
  expect(await Promise.race([refused, good])).toBe('verified');
  expect(await refused).toBe('UNAUTHORIZED');
});
