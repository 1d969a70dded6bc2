import { expect, test } from 'vitest';
import { planAnswer, reviewAnswer } from '../../../activities/generation/answers.ts';
import { exampleCode, examplePlan } from '../../../activities/generation/prompts/examples.ts';
import { readAnswer, readCode } from '../../../activities/generation/read-answer.ts';
import { builtInReply } from '../../../activities/generation/replies.ts';

const FENCE = '```';
const review = { faults: [{ in: 'code', message: 'It sends "{id}", } and ,] as they are.' }] };

test.each([
  'Here it is:\nANSWER\nThat is all.',
  `The path has {id}.\n${FENCE}json\nANSWER\n${FENCE}`,
  'The path has {id}. ANSWER Fill in {id}.',
  `${FENCE}json ANSWER ${FENCE}`,
  `It sent {"id": 1}.\n${FENCE}json\nANSWER\n${FENCE}\nOnce mended:\n${FENCE}json\n{"faults": []}\n${FENCE}`,
])('JSON is found in the answer %j', (form) => {
  const answer = form.replace('ANSWER', JSON.stringify(review));
  expect(readAnswer(answer, reviewAnswer, 'review')).toEqual({ value: review, issues: [] });
});

test('a comma after the last item is passed over', () => {
  const answer = JSON.stringify(review).replace(/\}\]\}$/, ',\n},\n],\n}');
  expect(readAnswer(answer, reviewAnswer, 'review').value).toEqual(review);
});

test('no part of an answer that is cut short is taken for the whole', () => {
  expect(readAnswer('{"earlier": {"faults": []}, "faults": [{"in": "co', reviewAnswer, 'review')).toEqual({
    issues: [{ path: 'review', code: 'invalid_json', message: expect.any(String) }],
  });
});

test("null leaves a field out at any depth, and stays in the API's data and in schemas", () => {
  const planWith = (left: null | undefined) => ({
    ...examplePlan,
    oauth: left,
    setupSchema: [{ ...examplePlan.setupSchema[0], description: left }],
    operations: [
      {
        ...examplePlan.operations[0],
        outputSchema: { type: 'null', const: null },
        testing: { exampleInput: left, userInputs: left },
        example: {
          input: null,
          responses: [{ method: 'GET', url: 'https://a.example', requestBody: left, body: { next: null } }],
        },
      },
    ],
  });
  expect(readAnswer(JSON.stringify(planWith(null)), planAnswer, 'plan').value).toEqual(planWith(undefined));
});

test.each([
  'CODE',
  `${FENCE}js title="tool.js"\nCODE\n${FENCE}`,
  `Here it is: ${FENCE}javascript\nCODE\n${FENCE}\nDone.`,
  `${FENCE}js\r\nCODE\r\n${FENCE}\r\n`,
  `${FENCE}js\nCODE`,
  `${FENCE}\nCODE${FENCE}`,
  `I changed:\n${FENCE}\nquery\n${FENCE}\n${FENCE}js\nCODE\n${FENCE}\nThen:\n${FENCE}sh\nexport A=1\n${FENCE}`,
])('the module is found in the answer %j', (form) => {
  const code = `const fence = '${FENCE}js';\n${exampleCode}`;
  expect(readCode(form.replace('CODE', code))).toBe(code);
});

test.each([
  ['Make a tool that lists the branches in תל אביב', 'Fix'],
  ['API של חשבוניות', 'יש'],
  ['בנה כלי: GET orders by the id of a customer, with a key in the header', 'יש'],
])('the reply to %j is in its language', (content, start) => {
  expect(builtInReply('fixRequest', [{ role: 'user', content }]).split(' ')[0]).toBe(start);
});
