import { Braces, Eye, ListChecks, Play } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Resource } from '../../../sdk/contracts/artifact.ts';
import type { Issue } from '../../../sdk/contracts/error.ts';
import { useAction } from '../../ui/async.ts';
import { Button } from '../../ui/button.tsx';
import { TextArea, TextField } from '../../ui/form.tsx';
import { formatJson } from '../../ui/format.ts';
import { ErrorNotice } from '../../ui/states.tsx';
import { Notice } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import type { OpenTool } from '../detail/open-tool.ts';
import { Guidance } from './field-state.ts';
import { SchemaField } from './schema-field.tsx';
import { checkEntry, type Tests } from './use-tests.ts';

export interface TestProps {
  tool: OpenTool;
  tests: Tests;
  resource: Resource;
}

const toLine = (path: string, text: string): string => (path ? `${path.slice(1)}: ${text}` : text);

function Inputs({ tests, resource, issues }: TestProps & { issues: Issue[] }): VNode {
  const { value, text } = tests.entryOf(resource);
  const userInputs = resource.testing?.userInputs ?? [];
  if (text === undefined) {
    return (
      <Guidance value={{ issues, userInputs }}>
        <SchemaField
          isRequired
          schema={resource.inputSchema}
          path=""
          label="Input"
          value={value}
          onValue={(entered) => tests.setEntry(resource, { value: entered })}
        />
      </Guidance>
    );
  }
  return (
    <div class="lines">
      <TextArea
        mono
        label="Input as JSON"
        rows={Math.min(18, Math.max(5, text.split('\n').length + 1))}
        spellcheck={false}
        value={text}
        note={userInputs.map(({ path, instructions }) => toLine(path, instructions)).join('\n')}
        error={issues.map(({ path, message }) => toLine(path, message)).join('\n') || undefined}
        onValue={(typed) => tests.setEntry(resource, { value, text: typed })}
      />
    </div>
  );
}

function Effects({ readOnly, testing }: Resource): VNode | null {
  if (readOnly) return testing?.effects ? <p class="muted small prose">{testing.effects}</p> : null;
  return (
    <Notice tone="warn" title="This test makes a real change">
      {testing?.effects ?? 'Use a test account, or data that you do not mind changing.'}
    </Notice>
  );
}

export function TestForm(props: TestProps): VNode {
  const { tool, tests, resource } = props;
  const { contract } = useBuilder();
  const form = useRef<HTMLFormElement>(null);
  const entry = tests.entryOf(resource);
  const check = checkEntry(resource, entry);
  const isJson = entry.text !== undefined;
  const progress = tests.progressOf(resource);
  const isRunning = progress === 'running';

  // Faults show only after a try, and then go as they are corrected.
  const [refusals, setRefusals] = useState(0);
  const refuse = (): void => setRefusals(refusals + 1);
  useEffect(
    () => void (refusals > 0 && form.current!.querySelector<HTMLElement>('[aria-invalid=true]')?.focus()),
    [refusals],
  );
  const running = useAction((preview?: boolean) =>
    check.valid ? tool.after(tests.run(resource, preview)) : refuse(),
  );

  function switchMode(): void {
    if (check.input === undefined) refuse();
    else tests.setEntry(resource, { value: check.input, text: isJson ? undefined : formatJson(check.input) });
  }
  function submit(event: Event): void {
    event.preventDefault();
    if (!isRunning) void running.run();
  }
  return (
    <form
      ref={form}
      class="stack"
      onSubmit={submit}
      // A real change takes a press of the button, never a stray Enter in a field.
      onKeyDown={(event) =>
        !resource.readOnly &&
        event.key === 'Enter' &&
        event.target instanceof HTMLInputElement &&
        event.preventDefault()
      }
    >
      <Inputs {...props} issues={refusals > 0 ? check.issues : []} />
      {tool.draft.artifact.setupSchema?.some(({ type }) => type === 'delegated') && (
        <TextField
          type="password"
          autocomplete="off"
          label="A user's token"
          note="The test runs as this user. The token is not saved."
          value={tests.delegatedToken}
          onValue={tests.setDelegatedToken}
        />
      )}
      <Effects {...resource} />
      <ErrorNotice error={running.error} />
      <div class="row">
        <div class="grow">
          <Button variant="quiet" icon={isJson ? ListChecks : Braces} onClick={switchMode}>
            {isJson ? 'Edit as form' : 'Edit as JSON'}
          </Button>
        </div>
        {contract.allowWritePreview && !resource.readOnly && (
          <Button icon={Eye} disabled={isRunning} onClick={() => running.run(true)}>
            Preview without sending
          </Button>
        )}
        <Button
          type="submit"
          variant={progress === 'passed' || progress === 'previewed' ? undefined : 'primary'}
          icon={Play}
          busy={isRunning}
        >
          Run test
        </Button>
      </div>
    </form>
  );
}
