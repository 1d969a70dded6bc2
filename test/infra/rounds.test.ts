import { expect, test, vi } from 'vitest';
import type { Prepared } from '../../infra/database/database.ts';
import { sharedRead } from '../../infra/database/rounds.ts';

/** Stands between the rounds and their database, so that a test decides when each statement ends. */
function heldDatabase() {
  const statements: (PromiseWithResolvers<unknown[]> & { values: unknown[] })[] = [];
  const prepared = (_text: string, values: unknown[]) => {
    statements.push({ ...Promise.withResolvers(), values });
    return statements.at(-1)!.promise;
  };
  return { statements, prepared: prepared as Prepared, read: sharedRead('select') };
}

test('those who come together share a read, and never get the rows of one that had begun', async () => {
  const { statements, prepared, read } = heldDatabase();
  const first = read(prepared, ['key']);
  await vi.waitUntil(() => statements.length === 1);
  const [second, third] = [read(prepared, ['key']), read(prepared, ['key'])];
  statements[0].resolve(['valid']);
  await vi.waitUntil(() => statements.length === 2);
  statements[1].resolve(['revoked']);
  expect(await Promise.all([first, second, third])).toEqual([['valid'], ['revoked'], ['revoked']]);
  expect(statements).toHaveLength(2);
});

test('other values and other databases share nothing', async () => {
  const [{ statements, prepared, read }, other] = [heldDatabase(), heldDatabase()];
  void [read(prepared, ['a']), read(prepared, ['b']), read(other.prepared, ['a'])];
  await vi.waitUntil(() => other.statements.length > 0);
  expect(statements.map(({ values }) => values)).toEqual([['a'], ['b']]);
  expect(other.statements).toHaveLength(1);
});

test('a read that hangs or fails keeps no later one from its answer', async () => {
  const { statements, prepared, read } = heldDatabase();
  const first = read(prepared, ['key']);
  await vi.waitUntil(() => statements.length === 1);
  const second = read(prepared, ['key']);
  await vi.waitUntil(() => statements.length === 2);
  statements[1].resolve(['row']);
  expect(await second).toEqual(['row']);
  statements[0].reject(new Error('The connection was lost.'));
  await expect(first).rejects.toThrow('lost');
  void read(prepared, ['key']);
  await expect.poll(() => statements).toHaveLength(3);
});
