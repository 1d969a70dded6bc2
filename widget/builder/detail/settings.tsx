import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../sdk/contracts/operations.ts';
import { Button } from '../../ui/button.tsx';
import { FormButton } from '../../ui/dialog.tsx';
import { Card } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import { ImportApi } from '../create/import-api.tsx';
import type { Snapshot } from './changes.ts';
import { ChangeList, snapshotOf } from './compare.tsx';
import type { OpenTool } from './open-tool.ts';
import { ImportNotes } from './review.tsx';

function Setting({
  title,
  note,
  children,
}: {
  title: string;
  note: string;
  children: ComponentChildren;
}): VNode {
  return (
    <li class="row">
      <div class="grow">
        <strong>{title}</strong>
        <p class="muted small">{note}</p>
      </div>
      {children}
    </li>
  );
}

function Reimport({ tool }: { tool: OpenTool }): VNode {
  const [done, setDone] = useState<{ before: Snapshot; imported: Output<'authoring/import'> }>();
  if (!done)
    return (
      <ImportApi
        draft={tool.draft}
        after={tool.after}
        onImported={(imported) => setDone({ before: snapshotOf(tool.draft), imported })}
      />
    );
  return (
    <Card title="The draft is updated" note="Test it again, then publish.">
      <ChangeList before={done.before} after={snapshotOf(done.imported.draft!)} />
      <ImportNotes {...done.imported} />
    </Card>
  );
}

export function SettingsTab({ tool, onDeleted }: { tool: OpenTool; onDeleted(): void }): VNode {
  const { call, report } = useBuilder();
  const { id: implementationId, metadata, disabled, version } = tool.draft;
  const [isImporting, setImporting] = useState(false);
  const verb = disabled ? 'Enable' : 'Disable';

  async function toggle(): Promise<void> {
    await tool.after(call(disabled ? 'enable' : 'disable', { implementationId }));
    report(disabled ? 'enabled' : 'disabled', implementationId);
  }
  async function remove(): Promise<void> {
    await call('delete', { implementationId });
    report('deleted', implementationId);
    onDeleted();
  }
  return (
    <>
      <Card flush>
        <ul class="divided padded">
          <Setting
            title="Import again"
            note="Add or remove operations, or follow a newer API description. It replaces the draft, with any edits to its code."
          >
            <Button onClick={() => setImporting(!isImporting)}>
              {isImporting ? 'Close' : 'Import again'}
            </Button>
          </Setting>
          {(version !== null || disabled) && (
            <Setting
              title={verb}
              note={
                disabled
                  ? 'The agent cannot use these tools now.'
                  : 'Stop the agent from using these tools. Nothing is deleted.'
              }
            >
              <FormButton text={verb} title={`${verb} ${metadata.name}?`} onSubmit={toggle}>
                <p>
                  {disabled
                    ? 'The agent can use the published version again.'
                    : 'The agent stops using it at once, even for calls that are waiting for approval.'}
                </p>
              </FormButton>
            </Setting>
          )}
          <Setting title="Delete" note="Remove the draft, every version and the saved credentials.">
            <FormButton variant="danger" text="Delete" title={`Delete ${metadata.name}?`} onSubmit={remove}>
              <p>Its versions and credentials go with it. This cannot be undone.</p>
            </FormButton>
          </Setting>
        </ul>
      </Card>
      {isImporting && <Reimport tool={tool} />}
    </>
  );
}
