import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Connection } from '../../sdk/connection.ts';
import type { SetupField } from '../../sdk/contracts/access.ts';
import type { SetupStatus } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { Input, Output } from '../../sdk/contracts/operations.ts';
import { useQuery } from '../ui/async.ts';
import { CodeBlock } from '../ui/data.tsx';
import { Checkbox, Form, Submit, TextField } from '../ui/form.tsx';
import { formatCount } from '../ui/format.ts';
import { PermissionList } from '../ui/permissions.tsx';
import { ErrorNotice } from '../ui/states.tsx';

/** What the person has typed or ticked, by field. Null removes a saved secret. */
type Entries = Record<string, string | boolean | null>;
type Values = Pick<Input<'setup-page/save'>, 'config' | 'secrets'>;

function toValues({ schema, config: saved }: SetupStatus, entries: Entries): Values {
  const values: Values = { config: {}, secrets: {} };
  for (const { key, type } of schema) {
    const entry = entries[key];
    // Pasting often brings a space or a line end along.
    const text = typeof entry === 'string' ? entry.trim() : undefined;
    if (type === 'boolean') values.config[key] = entry ?? saved[key] ?? false;
    else if (type === 'secret' && (text || entry === null)) values.secrets[key] = text ?? null;
    else if (type !== 'secret' && text !== undefined)
      values.config[key] = text === '' ? null : type === 'number' ? Number(text) : text;
  }
  return values;
}

/** The link saves once, so it must not be spent on a setup that cannot be used. A browser takes spaces for a value. */
function requireComplete({ schema, missing }: SetupStatus, { secrets }: Values): void {
  const issues = schema
    .filter(({ key }) => missing.includes(key) && !Object.hasOwn(secrets, key))
    .map(({ key, type }) => ({
      path: `${type === 'secret' ? 'secrets' : 'config'}.${key}`,
      code: 'required',
      message: 'Fill this in.',
    }));
  if (issues.length > 0) throw new TenonError('INVALID_SETUP', 'A required field is blank.', { issues });
}

interface EntryProps {
  field: SetupField;
  setup: SetupStatus;
  entry?: Entries[string];
  onEntry(entry: Entries[string]): void;
}

function Entry({ field, setup, entry, onEntry }: EntryProps): VNode {
  const { key, type, required, description: note } = field;
  const value = entry ?? setup.config[key];
  if (type === 'boolean')
    return <Checkbox label={field.label} note={note} checked={value === true} onValue={onEntry} />;
  const label = (
    <>
      {field.label} {!required && <span class="field-note">optional</span>}
    </>
  );
  const shared = { label, note, value: String(value ?? ''), onValue: onEntry, spellcheck: false };
  if (type !== 'secret') {
    return (
      <TextField
        {...shared}
        name={`config.${key}`}
        type={type === 'number' ? 'number' : 'text'}
        step="any"
        required={required}
        autocomplete="off"
      />
    );
  }
  const isSaved = setup.secrets[key] === true;
  return (
    <div class="stack tight">
      <TextField
        {...shared}
        name={`secrets.${key}`}
        type="password"
        autocomplete="new-password"
        required={required && !isSaved}
        disabled={entry === null}
        placeholder={isSaved ? 'Saved. Leave this empty to keep it.' : undefined}
        // A one-line input would drop the line ends of a key in PEM form.
        onPaste={(event) => {
          const pasted = event.clipboardData?.getData('text').trim();
          if (!pasted?.includes('\n')) return;
          event.preventDefault();
          onEntry(pasted);
        }}
      />
      {isSaved && !required && (
        <Checkbox
          label={`Remove the saved ${field.label}`}
          checked={entry === null}
          onValue={(remove) => onEntry(remove ? null : '')}
        />
      )}
    </div>
  );
}

export interface SetupFormProps {
  connection: Connection;
  page: Output<'setup-page/read'>;
  onSaved(saved: Output<'setup-page/save'>): void;
  onSpent(): void;
}

export function SetupForm({ connection, page, onSaved, onSpent }: SetupFormProps): VNode {
  const { metadata, resources, setup, redirectUris, expiresAt } = page;
  const [entries, setEntries] = useState<Entries>({});
  const { config, secrets } = toValues(setup, entries);
  // A host may take a label from a field, and the person approves the host as it will be.
  const preview = useQuery(
    (signal) => connection.request('setup-page/read', { config }, { signal }),
    [JSON.stringify(config)],
  );
  const { permissions, permissionsApproved } = preview.data?.setup ?? setup;
  const [approved, setApproved] = useState<string>();
  const shown = JSON.stringify(permissions);
  const fields = setup.schema.filter(({ type }) => type !== 'delegated');

  async function save(): Promise<void> {
    const current = await connection.request('setup-page/read', { config });
    requireComplete(current.setup, { config, secrets });
    if (JSON.stringify(current.setup.permissions) !== shown) {
      preview.reload();
      throw new Error('The permissions changed with what you typed. Look at them again.');
    }
    onSaved(
      await connection.request('setup-page/save', {
        config,
        secrets,
        approvePermissions: approved === shown,
      }),
    );
  }
  function explain(error: TenonError): void {
    if (error.code === 'UNAUTHORIZED' || error.code === 'REVISION_CONFLICT') onSpent();
    throw error;
  }

  return (
    <Form onSubmit={() => save().catch(explain)}>
      <div class="stack loose">
        <div class="stack tight">
          <h1>Set up {metadata.name}</h1>
          <p class="muted prose">
            {metadata.description ?? `${formatCount(resources.length, 'tool')} will use what you enter here.`}
          </p>
        </div>
        {redirectUris.length > 0 && (
          <div class="stack tight">
            <p class="small">When you register the OAuth app, give this as its redirect URI:</p>
            <CodeBlock text={redirectUris.join('\n')} />
          </div>
        )}
        {fields.length > 0 && (
          <div class="stack">
            {fields.map((field) => (
              <Entry
                key={field.key}
                field={field}
                setup={setup}
                entry={entries[field.key]}
                onEntry={(entry) => setEntries((last) => ({ ...last, [field.key]: entry }))}
              />
            ))}
          </div>
        )}
        <section class="stack tight">
          <h2>These tools will be able to</h2>
          <PermissionList permissions={permissions} fields={setup.schema} />
          {(preview.error as TenonError | undefined)?.code === 'UNAVAILABLE' && (
            <ErrorNotice error={preview.error} retry={preview.reload} />
          )}
        </section>
        {!permissionsApproved && (
          <Checkbox
            required
            label="I approve these permissions"
            note="A host that you approve receives the credentials listed for it."
            checked={approved === shown}
            onValue={(isOn) => setApproved(isOn ? shown : undefined)}
          />
        )}
      </div>
      <Submit size="wide">{permissionsApproved ? 'Save' : 'Approve and save'}</Submit>
      <p class="muted small">
        This link saves once, and works until{' '}
        {new Date(expiresAt).toLocaleTimeString('en', { timeStyle: 'short' })}.
      </p>
    </Form>
  );
}
