import { expect, test } from 'vitest';
import { dropCredentials, looksLikeCredential } from '../../infra/credential-patterns.ts';

const tail = 'q7Rm2ZkP9vXc4LbN8tYw3HdG6sJf1AeU5oKi';

test.each([
  `sk_live_${tail}`,
  `sk-${tail}`,
  `ghp_${tail}`,
  `xoxb-${tail}`,
  `AKIA${tail.slice(0, 16).toUpperCase()}`,
  `eyJ${tail}.eyJ${tail}.${tail}`,
])('a real-looking credential is found and dropped (%#)', (credential) => {
  expect(looksLikeCredential(`key: "${credential}"`)).toBe(true);
  expect(dropCredentials(`key: "${credential}"`)).toBe('key: "[credential]"');
});

test.each([
  'Bearer YOUR_ACCESS_TOKEN_GOES_RIGHT_HERE',
  'Bearer ACCESS_TOKEN_FROM_STEP_TWO',
  `sk_live_${'x'.repeat(24)}`,
  'sk-learn-model-selection-guide',
  "'Bearer ' + ctx.credentials.apiKey",
])('%s is ordinary text', (text) =>
  expect([looksLikeCredential(text), dropCredentials(text)]).toEqual([false, text]),
);
