import { exampleCode, examplePlan } from '../../../activities/generation/prompts/examples.ts';
import { json } from '../../support/generation.ts';
import { planWith } from './harness.ts';

export const quoting = (quote, index = 0) =>
  planWith({}, { evidence: [{ source: 'documentation', index, quote }] });
export const faultIn = (part) =>
  json({ faults: [{ in: part, tool: 'get_balance', message: 'It sums the wrong field.' }] });

const { example } = examplePlan.operations[0];
export const sending = (...responses) => planWith({}, { example: { ...example, responses } });
const twoPlans = ['plan', 'plan'];
const twoCodes = ['plan', 'code', 'code'];
const wrongExample = { example: { ...example, output: { dueCents: -1, complete: true } } };

/** The code, a part of the cause, what the models answer, and the calls that they get. */
export const faultyAnswers = [
  [
    'CLARIFICATION_REQUIRED',
    'How is the token got?',
    { plan: json({ status: 'clarification', reply: 'How?', questions: ['How is the token got?'] }) },
    ['plan'],
  ],
  [
    'AUTH_UNSUPPORTED',
    'Mutual TLS',
    { plan: json({ status: 'unsupported', reply: 'I cannot.', reason: 'Mutual TLS' }) },
    ['plan'],
  ],
  ['INVALID_ARTIFACT', 'not valid JSON', { plan: 'Sorry.' }, twoPlans],
  ['INVALID_ARTIFACT', 'permissionsApproved', { plan: planWith({ permissionsApproved: true }) }, twoPlans],
  [
    'INVALID_ARTIFACT',
    'artifact.resources[0].inputSchema',
    { plan: planWith({}, { inputSchema: { $ref: '#' } }) },
    twoPlans,
  ],
  ['INVALID_ARTIFACT', 'get_balance.example.output/dueCents', { plan: planWith({}, wrongExample) }, twoPlans],
  [
    'INVALID_ARTIFACT',
    'Give a whole URL',
    { plan: sending({ method: 'GET', url: '/v2/customers' }) },
    twoPlans,
  ],
  [
    'INVALID_ARTIFACT',
    'cannot send POST',
    { plan: sending({ ...example.responses[0], method: 'POST' }) },
    twoPlans,
  ],
  ['PLAN_EVIDENCE_INVALID', 'not in documentation 0', { plan: quoting('Pass the page number.') }, twoPlans],
  [
    'PLAN_EVIDENCE_INVALID',
    'names harbor.example',
    {
      plan: planWith({
        network: { allowedHosts: [...examplePlan.network.allowedHosts, 'harbor.example'] },
      }),
    },
    twoPlans,
  ],
  ['INVALID_ARTIFACT', 'SyntaxError', { code: 'export default (' }, twoCodes],
  [
    'DRY_RUN_FAILED',
    'expected 1300, got 13',
    { code: exampleCode.replace('invoice.due_cents', 'invoice.due_cents / 50 - 6.5') },
    twoCodes,
  ],
  [
    'DRY_RUN_FAILED',
    '{id}/orders',
    { plan: sending({ method: 'GET', url: 'https://api.harbor.example/{version}/customers/{id}/orders' }) },
    twoCodes,
  ],
  ['DRY_RUN_FAILED', 'never sent GET', { code: exampleCode.replace('!next', 'true') }, twoCodes],
  [
    'DRY_RUN_FAILED',
    'HTTP_REQUEST_DENIED',
    { code: exampleCode.replace('api.harbor', 'other.harbor') },
    twoCodes,
  ],
  ['PLAN_MISMATCH', 'No request carries', { code: exampleCode.replace(/auth: .*/, '') }, twoCodes],
  ['REVIEW_FAILED', 'wrong field', { review: faultIn('plan') }, ['plan', 'code', 'review']],
  ['REVIEW_FAILED', 'wrong field', { review: faultIn('code') }, ['plan', 'code', 'review', 'code', 'review']],
  [
    'PROVIDER_OUTPUT_TRUNCATED',
    '12000 tokens',
    { code: { text: 'export', finish: 'length' } },
    ['plan', 'code'],
  ],
  [
    'PROVIDER_INVALID_OUTPUT',
    'review.faults',
    { review: json({ approved: true }) },
    ['plan', 'code', 'review'],
  ],
];
