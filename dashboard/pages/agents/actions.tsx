import { Plus, Trash2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Action } from '../../../sdk/contracts/agent.ts';
import { useQuery } from '../../../widget/ui/async.ts';
import { Button } from '../../../widget/ui/button.tsx';
import { DialogButton, FormButton } from '../../../widget/ui/dialog.tsx';
import { Checkbox, Select, TextArea, TextField } from '../../../widget/ui/form.tsx';
import { formatJson, readJson } from '../../../widget/ui/format.ts';
import { Loaded } from '../../../widget/ui/states.tsx';
import { Card } from '../../../widget/ui/surfaces.tsx';
import { useSession, type Session } from '../../api.ts';

interface ActionsProps {
  actions: Action[];
  onActions(actions: Action[]): void;
}

interface Candidate {
  action: Action;
  name: string;
  note: string;
}

const SHOWN_CANDIDATES = 50;
const approvals = { '': 'Ask for writes', always: 'Always ask', never: 'Never ask' };

function targetOf({ application, tool, implementationId, resource }: Action): string {
  return JSON.stringify([application, tool, implementationId, resource]);
}

async function loadCandidates(call: Session['call']): Promise<Candidate[]> {
  const [applications, shared] = await Promise.all([call('applications/list', {}), call('list', {})]);
  return [
    ...applications.flatMap(({ name: application, tools }) =>
      tools.map(({ name, description }) => ({
        action: { application, tool: name },
        name,
        note: `${application}: ${description}`,
      })),
    ),
    ...shared.flatMap(({ implementationId, metadata, resources }) =>
      resources.map(({ key, description }) => ({
        action: { implementationId, resource: key },
        name: key,
        note: `${metadata.name}: ${description}`,
      })),
    ),
  ];
}

function ActionPicker({ actions, onActions }: ActionsProps): VNode {
  const { call } = useSession();
  const [search, setSearch] = useState('');
  const chosen = new Set(actions.map(targetOf));
  const toggle = (action: Action, isOn: boolean): void =>
    onActions(isOn ? [...actions, action] : actions.filter((other) => targetOf(other) !== targetOf(action)));
  return (
    <Loaded query={useQuery(() => loadCandidates(call), [])}>
      {(candidates) => {
        if (candidates.length === 0)
          return (
            <p class="muted">
              Register an <a href="/applications">application</a> or publish a shared{' '}
              <a href="/tools">tool</a> first.
            </p>
          );
        const found = candidates.filter(({ name, note }) =>
          `${name} ${note}`.toLowerCase().includes(search.toLowerCase()),
        );
        return (
          <>
            <TextField
              label="Search"
              type="search"
              value={search}
              onValue={setSearch}
              note={found.length > SHOWN_CANDIDATES && `Showing ${SHOWN_CANDIDATES} of ${found.length}.`}
            />
            <div class="stack picker">
              {found.slice(0, SHOWN_CANDIDATES).map(({ action, name, note }) => (
                <Checkbox
                  key={targetOf(action)}
                  label={name}
                  note={note.slice(0, 160)}
                  checked={chosen.has(targetOf(action))}
                  onValue={(isOn) => toggle(action, isOn)}
                />
              ))}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

function EditAction({ action, onAction }: { action: Action; onAction(action: Action): void }): VNode {
  const {
    application,
    tool,
    implementationId,
    resource,
    approval,
    title,
    description,
    sideEffectFree,
    ...policy
  } = action;
  function apply(values: Record<string, string>): void {
    onAction({
      ...readJson<Action>(values.policy?.trim() || '{}', 'More policy'),
      application,
      tool,
      implementationId,
      resource,
      approval,
      title: values.title?.trim() || undefined,
      description: values.description?.trim() || undefined,
      sideEffectFree: 'sideEffectFree' in values || undefined,
    });
  }
  return (
    <FormButton size="small" text="Edit" submit="Apply" title={`Edit ${tool ?? resource}`} onSubmit={apply}>
      <TextField
        label="Title"
        name="title"
        defaultValue={title}
        note="What the user sees while it runs, and when asked to approve it."
      />
      <TextArea
        label="Description"
        name="description"
        rows={2}
        defaultValue={description}
        placeholder="The tool's own"
      />
      <Checkbox
        label="It changes nothing"
        name="sideEffectFree"
        defaultChecked={sideEffectFree}
        note="Whatever requests it makes. It then runs without approval."
      />
      <TextArea
        mono
        label="More policy"
        name="policy"
        rows={6}
        defaultValue={formatJson(policy)}
        note="JSON with any of name, records, cards, referenceField, stickyInputs and hostSearch."
      />
    </FormButton>
  );
}

export function ActionsCard({ actions, onActions }: ActionsProps): VNode {
  const picker = (
    <DialogButton icon={Plus} text="Add actions" title="Choose actions">
      {(close) => (
        <>
          <ActionPicker actions={actions} onActions={onActions} />
          <div class="row end">
            <Button variant="primary" onClick={close}>
              Done
            </Button>
          </div>
        </>
      )}
    </DialogButton>
  );
  return (
    <Card
      flush
      title="Actions"
      note="Your applications' tools, and the account's shared ones."
      actions={picker}
    >
      <ul class="items">
        {actions.length === 0 && <li class="muted">No actions yet.</li>}
        {actions.map((action, index) => {
          const name = action.name ?? action.tool ?? action.resource;
          return (
            <li key={`${targetOf(action)} ${index}`} class="row filters">
              <div class="grow">
                <strong>{action.title ?? name}</strong>
                <p class="muted small truncate">
                  {action.application ?? 'Shared tool'}
                  {action.title && ` · ${name}`}
                </p>
              </div>
              <Select
                aria-label={`Approval for ${name}`}
                options={approvals}
                value={action.approval ?? ''}
                onValue={(approval) =>
                  onActions(actions.with(index, { ...action, approval: approval || undefined }))
                }
              />
              <EditAction action={action} onAction={(next) => onActions(actions.with(index, next))} />
              <Button
                variant="quiet"
                size="small"
                icon={Trash2}
                label={`Remove ${name}`}
                onClick={() => onActions(actions.toSpliced(index, 1))}
              />
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
