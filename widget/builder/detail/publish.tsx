import type { VNode } from 'preact';
import { Button } from '../../ui/button.tsx';
import { DialogButton } from '../../ui/dialog.tsx';
import { Form, Submit } from '../../ui/form.tsx';
import { formatCount } from '../../ui/format.ts';
import { useBuilder } from '../context.ts';
import { Mark } from '../parts/mark.tsx';
import { countPassed, type OpenTool, type TabName } from './open-tool.ts';

interface PublishProps {
  text: string;
  tool: OpenTool;
  onPublished(published: { version: number; revision: number }): void;
}

export function PublishButton({ text: buttonText, tool, onPublished }: PublishProps): VNode {
  const { call, report, isShared } = useBuilder();
  const { id, metadata, setup, resources, version } = tool.draft;
  const passed = countPassed(tool.draft);
  const steps: [TabName, boolean, string][] = [
    ['Set up', setup.ready, setup.ready ? 'Setup is complete' : 'Setup is not complete'],
    ['Test', passed === resources.length, `${passed} of ${formatCount(resources.length, 'test')} passed`],
  ];
  const next = steps.find(([, isDone]) => !isDone)?.[0];

  async function publish(): Promise<void> {
    onPublished(await tool.after(call('publish', tool.target)));
    report('published', id);
  }
  const effect = isShared
    ? 'Every tenant that has connected it gets this version.'
    : 'Your agent can use it at once.';
  return (
    <DialogButton
      text={buttonText}
      variant={next ? undefined : 'primary'}
      title={next ? 'Not ready to publish yet' : `Publish ${metadata.name}?`}
    >
      {(close) => (
        <Form onSubmit={() => (next ? (close(), tool.show(next)) : publish())}>
          <p class="muted">
            {next
              ? 'Every tool must pass a test after the last change.'
              : `${effect}${version === null ? '' : ` You can go back to version ${version} at any time.`}`}
          </p>
          <ul class="divided boxed">
            {steps.map(([name, isDone, text]) => (
              <li key={name} class="row">
                <Mark progress={isDone ? 'passed' : 'open'} />
                {text}
              </li>
            ))}
          </ul>
          <Submit beside={<Button onClick={close}>Cancel</Button>}>
            {next ? `Go to ${next === 'Test' ? 'testing' : 'setup'}` : 'Publish now'}
          </Submit>
        </Form>
      )}
    </DialogButton>
  );
}
