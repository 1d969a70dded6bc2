import { resolve } from 'node:path';
import { z } from 'zod';
import { describeIssues, toIssues } from '../sdk/contracts/values.ts';
import { StartError } from './start-error.ts';

const secret = z.string().min(32, 'must have 32 characters or more');
const port = z.coerce.number().int().min(1).max(65_535);
const httpUrl = z.url({ protocol: /^https?$/ }).transform((url) => url.replace(/\/+$/, ''));

function days(least: number): z.ZodType<number | 'forever'> {
  const error = `must be "forever", or a number of days from ${least} to 10000`;
  return z.union(
    [z.literal('forever'), z.coerce.number().int(error).min(least, error).max(10_000, error)],
    error,
  );
}

const settings = z.object({
  TENON_PORT: port.default(4400),
  TENON_HOST: z.string().default('127.0.0.1'),
  TENON_PUBLIC_URL: httpUrl.optional(),
  TENON_DATA_DIR: z.string().default('.tenon'),
  TENON_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),

  DATABASE_URL: z.string().optional(),
  TENON_DATABASE_POOL: z.coerce.number().int().min(2).default(16),

  TEMPORAL_ADDRESS: z.string().optional(),
  TENON_TASK_QUEUE: z.string().default('tenon'),
  TENON_TEMPORAL_UI_URL: httpUrl.optional(),

  TENON_MASTER_KEY: secret.optional(),
  TENON_PREVIOUS_MASTER_KEY: secret.optional(),
  TENON_OWNER_KEY: secret.regex(/^[!-~]+$/, 'must be printable ASCII with no spaces').optional(),

  TENON_SMTP_URL: z.url({ protocol: /^smtps?$/ }).optional(),
  TENON_MAIL_FROM: z.string().optional(),
  TENON_GOOGLE_CLIENT_ID: z.string().optional(),
  TENON_GOOGLE_CLIENT_SECRET: z.string().optional(),
  TENON_GITHUB_CLIENT_ID: z.string().optional(),
  TENON_GITHUB_CLIENT_SECRET: z.string().optional(),
  TENON_TRUSTED_PROXIES: z
    .string()
    .transform((list) => list.split(',').map((entry) => entry.trim()))
    .pipe(z.array(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'must be IP addresses or ranges')))
    .default([]),

  TENON_TENANT_ROUTES: z.string().default(''),
  TENON_ACCOUNT_ROUTES: z.string().default(''),
  TENON_RATE_LIMIT: z.coerce.number().positive().default(500),
  TENON_USER_RATE_LIMIT: z.coerce.number().int().positive().default(60),
  TENON_RUNNING_TURNS: z.coerce.number().int().positive().default(4096),
  TENON_CONFINEMENT: z.enum(['on', 'off']).default('on'),

  TENON_KEEP_CALLS_DAYS: days(1).default(30),
  TENON_KEEP_CONVERSATIONS_DAYS: days(1).default(365),
  TENON_KEEP_AUDIT_DAYS: days(1).default(730),
  // A monthly budget needs the whole month's usage.
  TENON_KEEP_USAGE_DAYS: days(31).default(730),

  TENON_METRICS_PORT: port.optional(),
  TENON_METRICS_HOST: z.string().default('127.0.0.1'),
  OTEL_SDK_DISABLED: z.stringbool().default(false),
  OTEL_TRACES_EXPORTER: z.string().optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: z.string().optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: z.string().optional(),

  TENON_MODEL: z.string().optional(),
  TENON_PLANNER_MODEL: z.string().optional(),
  TENON_REVIEWER_MODEL: z.string().optional(),
  TENON_GENERATION_TIME_FACTOR: z.coerce.number().positive().max(30).default(1),
  TENON_CHROMIUM: z.string().default('chromium'),
  OPENAI_API_KEY: z.string().optional(),
  OPENAI_BASE_URL: httpUrl.optional(),
  ANTHROPIC_API_KEY: z.string().optional(),
  ANTHROPIC_BASE_URL: httpUrl.optional(),
});

export type Environment = Record<string, string | undefined>;

/** Settings keep the names that operators know them by. */
export type Settings = z.infer<typeof settings> & { TENON_PUBLIC_URL: string };

export function parseSettings<Parsed>(schema: z.ZodType<Parsed>, environment: Environment): Parsed {
  // An empty variable is an unset one, as compose files and CI systems write it.
  const parsed = schema.safeParse(
    Object.fromEntries(Object.entries(environment).filter(([, value]) => value)),
  );
  if (!parsed.success)
    throw new StartError(`Check these settings. ${describeIssues(toIssues(parsed.error))}`);
  return parsed.data;
}

export function readSettings(environment: Environment): Settings {
  const parsed = parseSettings(settings, environment);
  const { TENON_HOST, TENON_PORT, TENON_PUBLIC_URL, TENON_DATA_DIR } = parsed;
  const host = ['0.0.0.0', '::'].includes(TENON_HOST) ? '127.0.0.1' : TENON_HOST;
  return {
    ...parsed,
    TENON_DATA_DIR: resolve(TENON_DATA_DIR),
    TENON_PUBLIC_URL: TENON_PUBLIC_URL ?? `http://${host.includes(':') ? `[${host}]` : host}:${TENON_PORT}`,
  };
}
