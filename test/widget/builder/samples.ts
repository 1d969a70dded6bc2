import type { JsonSchema } from '../../../sdk/index.ts';

/** One of each thing that a form has to offer. */
export const orderSchema: JsonSchema = {
  type: 'object',
  additionalProperties: false,
  required: ['customerId', 'lines'],
  properties: {
    customerId: { type: 'integer' },
    rush: { type: 'boolean' },
    lines: {
      type: 'array',
      minItems: 1,
      items: {
        type: 'object',
        required: ['sku'],
        properties: {
          sku: { type: 'string', description: 'As in your <b>catalogue</b>.' },
          price: { type: 'number', minimum: 0 },
        },
      },
    },
    address: {
      type: 'object',
      required: ['country'],
      properties: { country: { type: 'string', enum: ['DE', 'FR'] } },
    },
    coupon: {
      anyOf: [
        { type: 'string', title: 'Code' },
        { type: 'integer', title: 'Percent' },
      ],
    },
    extra: {},
    channel: { type: 'string', default: 'web' },
  },
};

/** A read and a write for each of `count` things. */
export function wideDescription(count: number) {
  const responses = { 200: { description: 'Done' } };
  const paths = Array.from({ length: count }, (_, index) => {
    const tags = [`Group ${index % 5}`];
    const get = { operationId: `read${index}`, summary: `Read café ${index}`, tags, responses };
    return [
      `/things/${index}`,
      { get, post: { operationId: `write${index}`, summary: `Write café ${index}`, tags, responses } },
    ];
  });
  return JSON.stringify({
    openapi: '3.1.0',
    info: { title: 'Wide', version: '1' },
    paths: Object.fromEntries(paths),
  });
}
