import { afterEach, expect, test, vi } from 'vitest';
import { createHostSearchBinding } from '../../sdk/index.ts';

afterEach(() => vi.useRealTimers());

function setUp(overrides = {}) {
  const page = {
    revision: 'r1' as string | undefined,
    principal: 'ada',
    controls: { regions: ['north'], maximum: null },
  };
  const options = {
    target: 'records',
    controls: ['regions', 'maximum'],
    getRevision: () => page.revision,
    getSnapshot: () => ({ revision: page.revision!, controls: page.controls }),
    apply: vi.fn(() => true),
    ...overrides,
  };
  const binding = createHostSearchBinding(options, () => page.principal);
  const command = async (changes = {}) => {
    const { nonce, revision } = (await binding.capture())!;
    return {
      target: 'records',
      nonce,
      expected_revision: revision,
      controls: { regions: ['south'], maximum: 5 },
      ...changes,
    };
  };
  return { page, options, binding, command };
}

test('a capture holds the allowlist and a copy of the filters', async () => {
  const { page, binding } = setUp();
  const context = await binding.capture();
  page.controls.regions.push('east');
  expect(context).toEqual({
    target: 'records',
    controls: ['regions', 'maximum'],
    revision: 'r1',
    nonce: expect.any(String),
    snapshot: { revision: 'r1', controls: { regions: ['north'], maximum: null } },
  });
});

test('away from the search view there is nothing to capture', async () => {
  const { page, binding } = setUp();
  page.revision = undefined;
  expect(await binding.capture()).toBeUndefined();
});

test('a command is applied once, even when it arrives twice at the same moment', async () => {
  const { options, binding, command } = setUp();
  const sent = await command();
  expect(await Promise.all([binding.apply(sent), binding.apply(sent)])).toEqual([true, false]);
  expect(options.apply.mock.calls).toEqual([[sent.controls, { expectedRevision: 'r1' }]]);
});

test.each([
  ['another target', { target: 'other' }],
  ['an unknown nonce', { nonce: 'guess' }],
  ['another revision', { expected_revision: 'r0' }],
  ['a missing control', { controls: { regions: null } }],
  ['an unknown control', { controls: { regions: null, url: '/admin' } }],
  ['an extra control', { controls: { regions: null, maximum: 1, url: '/admin' } }],
  ['an object as a value', { controls: { regions: { a: 1 }, maximum: 1 } }],
  ['51 values', { controls: { regions: Array(51).fill('a'), maximum: 1 } }],
  ['a 513-character string', { controls: { regions: 'a'.repeat(513), maximum: 1 } }],
  ['more than 8,192 characters', { controls: { regions: Array(20).fill('a'.repeat(500)), maximum: 1 } }],
])('a command with %s never reaches the page', async (_name, changes) => {
  const { options, binding, command } = setUp();
  expect(await binding.apply(await command(changes))).toBe(false);
  expect(options.apply).not.toHaveBeenCalled();
});

test.each([
  ['the filters changed', (page) => (page.revision = 'r2')],
  ['the user left the view', (page) => (page.revision = undefined)],
  ['the user changed', (page) => (page.principal = 'bob')],
  ['two minutes passed', () => vi.setSystemTime(Date.now() + 120_001)],
])('a command is dropped if %s meanwhile', async (_name, change) => {
  const { page, options, binding, command } = setUp();
  const sent = await command();
  change(page);
  expect(await binding.apply(sent)).toBe(false);
  expect(options.apply).not.toHaveBeenCalled();
});

test('a new binding, as after a reload, applies no earlier command', async () => {
  expect(await setUp().binding.apply(await setUp().command())).toBe(false);
});

test.each([
  ['refuses', () => false],
  ['is asynchronous', async () => true],
  ['throws', () => JSON.parse('')],
])('a handler that %s has not accepted the filters', async (_name, apply) => {
  const { binding, command } = setUp({ apply });
  expect(await binding.apply(await command())).toBe(false);
});

test.each([
  ['throws', { getSnapshot: () => JSON.parse('') }],
  ['hangs', { getSnapshot: () => new Promise(() => {}) }],
  ['has a revision that hangs', { getRevision: () => new Promise(() => {}) }],
  [
    'is of another revision',
    { getSnapshot: () => ({ revision: 'r0', controls: { regions: null, maximum: null } }) },
  ],
  ['lacks a control', { getSnapshot: () => ({ revision: 'r1', controls: { regions: null } }) }],
])('a snapshot that %s stops the turn', async (_name, overrides) => {
  vi.useFakeTimers();
  const outcome = setUp(overrides)
    .binding.capture()
    .catch((error) => error.code);
  await vi.advanceTimersByTimeAsync(2000);
  expect(await outcome).toBe('INVALID_REQUEST');
});
