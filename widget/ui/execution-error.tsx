import type { VNode } from 'preact';
import type { ExecutionError, HttpFailure } from '../../sdk/contracts/execution.ts';
import { valueAt } from '../../sdk/contracts/pointer.ts';
import { CodeBlock, Disclosure, Facts } from './data.tsx';
import { formatJson } from './format.ts';
import { Notice } from './surfaces.tsx';

const titles: Record<ExecutionError['source'], string> = {
  api: 'The API answered with an error',
  implementation: "The tool's code failed",
  platform: 'The call did not complete',
};

const REASON_PATHS = [
  '/message',
  '/error/message',
  '/detail',
  '/errors/0/message',
  '/errors/0/detail',
  '/error',
];

/** The API's own words, where its reply has them in a usual place. */
function reasonOf({ source, details }: ExecutionError): string | undefined {
  const body = source === 'api' ? details?.http?.at(-1)?.response?.body : undefined;
  return REASON_PATHS.map((path) => valueAt(body, path))
    .find((value) => typeof value === 'string')
    ?.slice(0, 300);
}

function FailedRequest({ code, message, request, response }: HttpFailure): VNode {
  const body = response?.body;
  return (
    <Facts
      items={{
        Request: request && (
          <code>
            {request.method} {request.url}
          </code>
        ),
        Status: response ? `${response.status} ${response.statusText}` : `${code}: ${message}`,
        Body:
          body === undefined ? (
            response?.bodyOmitted && `Left out: ${response.bodyOmitted.replace('_', ' ')}`
          ) : (
            <CodeBlock text={typeof body === 'string' ? body : formatJson(body)} />
          ),
      }}
    />
  );
}

/** A failed call's redacted error. All of it is shown as text. */
export function ExecutionErrorView({ error }: { error: ExecutionError }): VNode {
  const { code, message, source, issues = [], details = {} } = error;
  const traces = [
    details.stack,
    ...(details.causes ?? []).map((cause) => `Caused by ${cause.stack ?? `${cause.name}: ${cause.message}`}`),
  ].filter(Boolean);
  const reason = reasonOf(error);
  return (
    <div class="stack">
      <Notice tone="bad" title={titles[source]} action={<code class="chip">{code}</code>}>
        {message}
        {reason && <p>It says: “{reason}”</p>}
        {details.acceptedWrites && <p>The API had already accepted a change. Another run makes it again.</p>}
        {issues.map((issue, index) => (
          <p key={index}>
            <code>{issue.path}</code> {issue.message}
          </p>
        ))}
      </Notice>
      {(traces.length > 0 || !!details.http?.length) && (
        <Disclosure summary="Error details">
          <div class="stack">
            {details.http?.map((failure, index) => (
              <FailedRequest key={index} {...failure} />
            ))}
            {traces.length > 0 && <CodeBlock text={traces.join('\n\n')} />}
          </div>
        </Disclosure>
      )}
    </div>
  );
}
