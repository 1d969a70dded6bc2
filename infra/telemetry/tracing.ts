import {
  context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
} from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { setGlobalErrorHandler, W3CTraceContextPropagator } from '@opentelemetry/core';
import {
  defaultResource,
  detectResources,
  resourceAttributesEnvDetector,
  resourceFromAttributes,
  serviceNameEnvDetector,
} from '@opentelemetry/resources';
import {
  BatchSpanProcessor,
  ParentBasedSampler,
  TraceIdRatioBasedSampler,
  TracerProvider,
  type Sampler,
} from '@opentelemetry/sdk-trace';
import type { Logger } from 'pino';
import { z } from 'zod';
import { parseSettings } from '../config.ts';
import { addObserver, type Facts, type Step, type StepKind } from './observe.ts';

const protocol = z.enum(['http/protobuf', 'http/json']);

/** The standard variables that this SDK leaves to its user. It reads the others from the process's environment. */
const variables = z
  .object({
    OTEL_EXPORTER_OTLP_PROTOCOL: z.string().default('http/protobuf'),
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: protocol.optional(),
    OTEL_TRACES_SAMPLER: z
      .templateLiteral(
        [z.enum(['', 'parentbased_']), z.enum(['always_on', 'always_off', 'traceidratio'])],
        'must be always_on, always_off or traceidratio, alone or after parentbased_',
      )
      .default('parentbased_always_on'),
    OTEL_TRACES_SAMPLER_ARG: z.coerce.number().min(0).max(1).default(1),
    OTEL_BSP_SCHEDULE_DELAY: z.coerce.number().int().min(0).optional(),
    OTEL_BSP_MAX_QUEUE_SIZE: z.coerce.number().int().positive().optional(),
  })
  .refine(
    (read) =>
      protocol.safeParse(read.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ?? read.OTEL_EXPORTER_OTLP_PROTOCOL).success,
    { path: ['OTEL_EXPORTER_OTLP_PROTOCOL'], error: 'must be http/protobuf or http/json' },
  );
type Variables = z.infer<typeof variables>;

/** OpenTelemetry's own names, where it has one. */
const attributeNames: Record<keyof Facts, string> = {
  requestId: 'tenon.request.id',
  accountId: 'tenon.account.id',
  tenantId: 'tenon.tenant.id',
  callerId: 'tenon.caller.id',
  responseId: 'tenon.response.id',
  workflowId: 'tenon.workflow.id',
  attempt: 'tenon.attempt',
  method: 'http.request.method',
  route: 'http.route',
  host: 'server.address',
  status: 'http.response.status_code',
  callId: 'tenon.call.id',
  subjectId: 'tenon.implementation.id',
  tool: 'tenon.tool',
  version: 'tenon.version',
  provider: 'gen_ai.provider.name',
  model: 'gen_ai.request.model',
  inputTokens: 'gen_ai.usage.input_tokens',
  outputTokens: 'gen_ai.usage.output_tokens',
  errorCode: 'error.type',
};

const spans: Record<StepKind, { kind: SpanKind; name(step: Step): string }> = {
  request: { kind: SpanKind.SERVER, name: ({ method, route = '' }) => `${method} ${route}`.trim() },
  workflow: { kind: SpanKind.PRODUCER, name: ({ name }) => `start ${name}` },
  activity: { kind: SpanKind.CONSUMER, name: ({ name }) => name! },
  turn: { kind: SpanKind.INTERNAL, name: ({ name }) => `turn ${name}` },
  call: { kind: SpanKind.INTERNAL, name: ({ name }) => `${name} call` },
  model: { kind: SpanKind.CLIENT, name: ({ model }) => `chat ${model}` },
  upstream: { kind: SpanKind.CLIENT, name: ({ method }) => method! },
};

function attributesOf(step: Step): Attributes {
  const named = Object.entries(attributeNames).map(([fact, name]) => [name, step[fact as keyof Facts]]);
  return Object.fromEntries(named.filter(([, value]) => value !== undefined && value !== null));
}

/** A request that Tenon refuses is its caller's failure. */
function hasFailed({ kind, status = 0, errorCode }: Step): boolean {
  return kind === 'request' ? status >= 500 : !!errorCode || status >= 400;
}

function samplerOf({ OTEL_TRACES_SAMPLER: name, OTEL_TRACES_SAMPLER_ARG: ratio }: Variables): Sampler {
  const root = new TraceIdRatioBasedSampler(name.endsWith('ratio') ? ratio : Number(name.endsWith('_on')));
  return name.startsWith('parentbased_') ? new ParentBasedSampler({ root }) : root;
}

async function createProvider(): Promise<TracerProvider> {
  const settings = parseSettings(variables, process.env);
  const chosen = settings.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ?? settings.OTEL_EXPORTER_OTLP_PROTOCOL;
  const { OTLPTraceExporter } = await (chosen === 'http/json'
    ? import('@opentelemetry/exporter-trace-otlp-http')
    : import('@opentelemetry/exporter-trace-otlp-proto'));
  return new TracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'tenon' }))
      .merge(detectResources({ detectors: [resourceAttributesEnvDetector, serviceNameEnvDetector] })),
    sampler: samplerOf(settings),
    spanProcessors: [
      new BatchSpanProcessor({
        exporter: new OTLPTraceExporter(),
        scheduledDelayMillis: settings.OTEL_BSP_SCHEDULE_DELAY,
        maxQueueSize: settings.OTEL_BSP_MAX_QUEUE_SIZE,
      }),
    ],
  });
}

/** Sends a span for each step to an OTLP collector. Disposing sends those that are left. */
export async function startTracing(log: Logger): Promise<AsyncDisposable> {
  const warn = (error: unknown): void => log.warn({ error }, 'could not export traces');
  setGlobalErrorHandler(warn);
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  const provider = await createProvider();
  const tracer = provider.getTracer('tenon');
  const propagator = new W3CTraceContextPropagator();

  const observing = addObserver({
    watch(step, work) {
      const { kind, name } = spans[step.kind];
      const parent =
        'parent' in step
          ? propagator.extract(ROOT_CONTEXT, { traceparent: step.parent }, defaultTextMapGetter)
          : context.active();
      const span = tracer.startSpan(name(step), { kind }, parent);
      return context.with(trace.setSpan(parent, span), work).finally(() => {
        span.updateName(name(step)).setAttributes(attributesOf(step));
        if (hasFailed(step)) span.setStatus({ code: SpanStatusCode.ERROR });
        span.end();
      });
    },
    traceparent() {
      const carrier: { traceparent?: string } = {};
      propagator.inject(context.active(), carrier, defaultTextMapSetter);
      return carrier.traceparent;
    },
  });
  return {
    async [Symbol.asyncDispose]() {
      observing[Symbol.dispose]();
      await provider.shutdown().catch(warn);
    },
  };
}
