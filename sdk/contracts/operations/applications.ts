import { z } from 'zod';
import { protocol, toolDeclaration } from '../application.ts';
import { limits } from '../limits.ts';
import type { OperationTable } from '../operation.ts';
import { done, key, line, timestamp } from '../values.ts';

const application = z.object({
  id: z.string(),
  name: z.string(),
  endpoint: z.string(),
  timeoutMs: z.int(),
  protocol,
  /** Counts changes to the tools. */
  revision: z.int(),
  tools: z.array(toolDeclaration),
  updatedAt: timestamp,
});

export type Application = z.infer<typeof application>;

export const applicationOperations = {
  'applications/save': {
    summary: 'Register an application and its tools, or change it. Saving the same again changes nothing.',
    role: 'account',
    maxBytes: limits.artifactBytes,
    input: z.strictObject({
      name: key,
      endpoint: line(2000),
      credential: z
        .string()
        .min(32, 'Use 32 characters or more')
        .max(4096)
        .regex(
          /^[!-~]([ -~]*[!-~])?$/,
          'It is sent in a header, so use printable ASCII with no space at either end',
        ),
      timeoutMs: z.int().min(1).max(300_000).default(30_000),
      protocol: protocol.default('http-tool/v2'),
      tools: z.array(toolDeclaration).max(1000),
      /** Answers with `changes`, and saves nothing. */
      dryRun: z.boolean().optional(),
    }),
    output: application.extend({
      /** `created`, or the names of the fields that changed, with `tools.<name>` for each tool. */
      changes: z.array(z.string()),
    }),
  },
  'applications/list': {
    summary: "List the account's applications.",
    role: 'report',
    input: z.strictObject({}),
    output: z.array(application),
  },
  'applications/inspect': {
    summary: "Read an application's tools and timeout. It is not contacted, and its credential is not shown.",
    role: 'report',
    input: z.strictObject({ name: key }),
    output: application,
  },
  'applications/delete': {
    summary: 'Delete an application. Agents stop offering its tools.',
    role: 'account',
    input: z.strictObject({ name: key }),
    output: done,
  },
} as const satisfies OperationTable;
