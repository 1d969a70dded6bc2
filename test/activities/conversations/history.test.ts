import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextCut, pairCalls, prune, userText } from '../../../activities/conversations/history.ts';
import type { Entry } from '../../../activities/conversations/types.ts';

const call = (callId: string): Entry => ({ type: 'tool_call', callId, name: 'read', arguments: '{}' });
const result = (callId: string, output = 'ok'): Entry => ({ type: 'tool_result', callId, output });

test('a result that comes after a new message moves up to its call', () => {
  expect(pairCalls([call('a'), call('b'), result('b'), userText('Go on'), result('a')])).toEqual([
    call('a'),
    call('b'),
    result('a'),
    result('b'),
    userText('Go on'),
  ]);
});

test('a provider that reuses a call id gets each call its own result', () => {
  const paired = pairCalls([
    call('a'),
    result('a', 'first'),
    userText('Again'),
    call('a'),
    result('a', 'second'),
  ]);
  expect(paired.slice(0, 2)).toEqual([call('a'), result('a', 'first')]);
  const { callId } = paired[3] as { callId: string };
  expect(callId).not.toBe('a');
  expect(paired[4]).toEqual(result(callId, 'second'));
});

test('wherever any history is cut, each call has exactly one result, right after its group', () => {
  const id = fc.constantFrom('a', 'b', 'c');
  const entry = fc.oneof(id.map(call), id.map(result), fc.constant(userText('Hi')));
  fc.assert(
    fc.property(fc.array(entry, { maxLength: 20 }), fc.nat(20), (entries, count) => {
      const seen = new Set<string>();
      const due: string[] = [];
      for (const item of pairCalls(prune(entries, count))) {
        const expected = item.type === 'tool_result' ? due.shift() : undefined;
        expect(item.type === 'tool_result' ? item.callId : undefined).toBe(expected);
        expect(item.type === 'message' ? due : []).toEqual([]);
        if (item.type !== 'tool_call') continue;
        expect(seen.has(item.callId)).toBe(false);
        seen.add(item.callId);
        due.push(item.callId);
      }
      expect(due).toEqual([]);
    }),
    { seed: 3 },
  );
});

test('cuts keep system messages, and stop at the newest message', () => {
  const rule: Entry = { type: 'message', role: 'system', content: [{ type: 'text', text: 'Be brief' }] };
  const entries = [rule, ...['1', '2', '3', '4'].map(userText)];
  expect([nextCut(entries, 0), nextCut(entries, 3), nextCut(entries, 4)]).toEqual([3, 4, undefined]);
  expect(prune(entries, 4)).toEqual([rule, expect.objectContaining({ role: 'user' }), userText('4')]);
});
