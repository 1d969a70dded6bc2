import { z } from 'zod';
import type { Operation } from '../sdk/contracts/operation.ts';
import { operations } from '../sdk/contracts/operations.ts';
import { errorCode } from '../sdk/contracts/execution.ts';
import { issue } from '../sdk/contracts/values.ts';

const refusal = z.object({
  error: z.object({
    code: errorCode,
    message: z.string(),
    issues: z.array(issue).optional(),
    requestId: z.string(),
  }),
});

function content(schema: z.ZodType, io: 'input' | 'output'): object {
  return { 'application/json': { schema: z.toJSONSchema(schema, { io, unrepresentable: 'any' }) } };
}

function describeOperation(name: string, { summary, role, input, output }: Operation): object {
  return {
    operationId: name.replaceAll('/', '-'),
    summary,
    description: `Needs the "${role}" role.`,
    requestBody: { required: true, content: content(input, 'input') },
    responses: {
      200: { description: 'Done.', content: content(output, 'output') },
      default: { $ref: '#/components/responses/refusal' },
    },
  };
}

/** Tenon's own operations, as an OpenAPI document. */
export function describeApi(publicUrl: string): object {
  const paths = Object.entries(operations).map(([name, operation]) => [
    `/api/${name}`,
    { post: describeOperation(name, operation) },
  ]);
  return {
    openapi: '3.1.0',
    info: { title: 'Tenon', version: '1' },
    servers: [{ url: publicUrl }],
    security: [{ key: [] }],
    paths: Object.fromEntries(paths),
    components: {
      securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
      responses: { refusal: { description: 'Refused or failed.', content: content(refusal, 'output') } },
    },
  };
}
