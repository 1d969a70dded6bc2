import type { Platform } from '../platform.ts';

/** Loads and starts only what the settings ask for. */
export async function startTelemetry(platform: Platform, resources: AsyncDisposableStack): Promise<void> {
  const { settings, log } = platform;
  const endpoint = settings.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? settings.OTEL_EXPORTER_OTLP_ENDPOINT;
  const exporter = settings.OTEL_TRACES_EXPORTER ?? (endpoint ? 'otlp' : 'none');
  if (exporter === 'otlp' && !settings.OTEL_SDK_DISABLED) {
    resources.use(await (await import('./tracing.ts')).startTracing(log));
  }
  if (settings.TENON_METRICS_PORT) resources.use(await (await import('./metrics.ts')).startMetrics(platform));
}
