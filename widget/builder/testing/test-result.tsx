import { Sparkles } from 'lucide-preact';
import type { VNode } from 'preact';
import type { ExecutionError, RequestPreview } from '../../../sdk/contracts/execution.ts';
import { useAction } from '../../ui/async.ts';
import { Button } from '../../ui/button.tsx';
import { CodeBlock, Disclosure } from '../../ui/data.tsx';
import { FormButton } from '../../ui/dialog.tsx';
import { ExecutionErrorView } from '../../ui/execution-error.tsx';
import { formatCount, formatDuration, formatJson } from '../../ui/format.ts';
import { ErrorNotice } from '../../ui/states.tsx';
import { Notice } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import type { Generation } from '../generation/use-generation.ts';
import { CodeView } from '../parts/code-view.tsx';
import type { TestProps } from './test-form.tsx';

/** A longer output goes in the editor, which draws only the lines in view. */
const SHORT_OUTPUT = 20_000;

type ResultProps = TestProps & { generation: Generation };

function RemoveTool({ tool, resource }: TestProps): VNode {
  const { call } = useBuilder();
  async function remove(): Promise<void> {
    const artifact = structuredClone(tool.draft.artifact);
    const isOther = ({ key }: { key: string }): boolean => key !== resource.key;
    artifact.resources = artifact.resources.filter(isOther);
    if (artifact.implementationPlan?.operations)
      artifact.implementationPlan.operations = artifact.implementationPlan.operations.filter(isOther);
    const { validation } = await tool.after(call('authoring/submit', { ...tool.target, artifact }));
    if (!validation.valid) throw new Error(validation.details?.message ?? validation.message);
  }
  return (
    <FormButton
      variant="quiet"
      text="Remove this tool"
      submit="Remove"
      title={`Remove “${resource.name}” from the draft?`}
      onSubmit={remove}
    >
      <p>You can then publish without it. As after any change, the other tools need a new test.</p>
    </FormButton>
  );
}

function isAboutAccess({ code, details }: ExecutionError): boolean {
  return (
    code === 'CONNECTION_REQUIRED' ||
    !!details?.http?.some(({ response }) => response?.status === 401 || response?.status === 403)
  );
}

function Failure({ error, generation, ...props }: ResultProps & { error: ExecutionError }): VNode {
  const { tool, resource } = props;
  const { provider } = useBuilder();
  const fix = useAction(() => generation.fix(resource.key));
  return (
    <>
      <ExecutionErrorView error={error} />
      <ErrorNotice error={fix.error} />
      <div class="row">
        {isAboutAccess(error) && <Button onClick={() => tool.show('Set up')}>Check your credentials</Button>}
        {provider.configured && (
          <Button icon={Sparkles} busy={fix.busy || !!generation.turn} onClick={fix.run}>
            Ask for a fix
          </Button>
        )}
        {tool.draft.resources.length > 1 && <RemoveTool {...props} />}
      </div>
    </>
  );
}

function Preview({ tool, tests, resource, preview }: TestProps & { preview: RequestPreview }): VNode {
  const { call } = useBuilder();
  const accept = useAction(() =>
    tool.after(call('acknowledge-preview', { ...tool.target, resource: resource.key })),
  );
  const headers = Object.entries(preview.headers).map(([name, value]) => `${name}: ${value}`);
  const isAccepted = tests.progressOf(resource) === 'passed';
  return (
    <>
      {isAccepted ? (
        <Notice tone="good" title="Test passed">
          You accepted this request. It was not sent.
        </Notice>
      ) : (
        <Notice tone="accent" title="Nothing was sent">
          This is the request that the tool would make. If it is right, accept it in place of a real test.
        </Notice>
      )}
      <CodeBlock
        text={[`${preview.method} ${preview.url}`, ...headers, '', preview.body ?? ''].join('\n').trim()}
      />
      <ErrorNotice error={accept.error} />
      {!isAccepted && (
        <div class="row end">
          <Button variant="primary" busy={accept.busy} onClick={accept.run}>
            Accept this request
          </Button>
        </div>
      )}
    </>
  );
}

function Output({ value }: { value: unknown }): VNode {
  const text = formatJson(value);
  return text.length > SHORT_OUTPUT ? (
    <CodeView label="Result" language="json" text={text} />
  ) : (
    <CodeBlock text={text} />
  );
}

/** The test that was just run, or else what Tenon remembers of the latest one. */
export function TestResult(props: ResultProps): VNode | null {
  const { tool, tests, resource } = props;
  const result = tests.resultOf(resource);
  const progress = tests.progressOf(resource);
  if (!result) {
    const error = tool.draft.tests.find((test) => test.resource === resource.key)?.error;
    if (progress === 'previewed')
      return <Notice>A preview was made and not accepted. Make it again to see the request.</Notice>;
    if (progress === 'failed' && error) return <Failure {...props} error={error} />;
    return progress === 'passed' ? <Notice tone="good" title="Test passed" /> : null;
  }
  const { logs, durationMs, httpCalls, preview } = result;
  return (
    <>
      {!result.ok && <Failure {...props} error={result.error} />}
      {result.ok && preview && <Preview {...props} preview={preview} />}
      {result.ok && !preview && (
        <>
          <Notice
            tone="good"
            title="Test passed"
            action={
              <span class="muted small">
                {formatCount(httpCalls, 'request')} · {formatDuration(durationMs)}
              </span>
            }
          >
            Check that this is what you expected.
          </Notice>
          <Output key={result.executionId} value={result.output} />
        </>
      )}
      {logs.length > 0 && (
        <Disclosure summary="Log">
          <CodeBlock text={logs.map(({ level, message }) => `${level}: ${message}`).join('\n')} />
        </Disclosure>
      )}
    </>
  );
}
