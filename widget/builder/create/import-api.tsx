import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Draft, Validation } from '../../../sdk/contracts/draft.ts';
import type { Output } from '../../../sdk/contracts/operations.ts';
import type { AuthOptions, Inspection } from '../../../sdk/contracts/operations/openapi.ts';
import { Button } from '../../ui/button.tsx';
import { Form, Submit, TextArea, TextField } from '../../ui/form.tsx';
import { formatCount } from '../../ui/format.ts';
import { Card } from '../../ui/surfaces.tsx';
import { useBuilder } from '../context.ts';
import type { OpenTool } from '../detail/open-tool.ts';
import { FileDrop, readFile } from '../parts/file-drop.tsx';
import { Refusal } from '../parts/refusal.tsx';
import { Tabs } from '../parts/tabs.tsx';
import { OperationPicker } from './operation-picker.tsx';
import { SignInOptions } from './sign-in-options.tsx';

/** A description this small starts with everything picked. */
const FEW_OPERATIONS = 10;

type Source = { url: string } | { document: string };

interface Inspected {
  source: Source;
  inspection: Inspection;
}

interface ImportProps {
  /** The draft to replace. */
  draft?: Draft;
  after?: OpenTool['after'];
  onImported(imported: Output<'authoring/import'>): unknown;
}

function SourceForm({ onInspected }: { onInspected(inspected: Inspected): void }): VNode {
  const { call } = useBuilder();
  const [kind, setKind] = useState<'Link' | 'File' | 'Paste'>('Link');
  const [file, setFile] = useState<File>();

  async function sourceOf({ url = '', document = '' }: Record<string, string>): Promise<Source> {
    if (kind === 'Link' && url.trim()) return { url: url.includes('://') ? url : `https://${url.trim()}` };
    if (kind === 'Paste' && document.trim()) return { document };
    if (kind === 'File' && file) return { document: await readFile(file) };
    throw new Error(
      {
        Link: 'Enter the address first.',
        File: 'Choose a file first.',
        Paste: 'Paste the description first.',
      }[kind],
    );
  }
  async function inspect(values: Record<string, string>): Promise<void> {
    const source = await sourceOf(values);
    onInspected({ source, inspection: await call('authoring/inspect', source) });
  }
  return (
    <Form onSubmit={inspect}>
      <Tabs
        label="Where the description is"
        current={kind}
        onSelect={setKind}
        panels={{
          Link: (
            <TextField
              name="url"
              label="Address"
              inputMode="url"
              spellcheck={false}
              autocomplete="off"
              placeholder="https://api.example.com/openapi.json"
              note="Look for “OpenAPI” or “Swagger” in the service's developer documentation."
            />
          ),
          File: <FileDrop label="Choose or drop a file" note="JSON or YAML" file={file} onFile={setFile} />,
          Paste: (
            <TextArea
              mono
              name="document"
              label="API description"
              rows={9}
              spellcheck={false}
              note="JSON or YAML."
            />
          ),
        }}
      />
      <Submit>Read description</Submit>
    </Form>
  );
}

function firstPicks({ operations }: Inspection, limit: number, draft?: Draft): Set<string> {
  const usable = operations.filter(({ problem }) => !problem).map(({ id }) => id);
  if (draft) return new Set(usable).intersection(new Set(draft.resources.map(({ key }) => key)));
  return new Set(usable.length <= Math.min(limit, FEW_OPERATIONS) ? usable : []);
}

function PickForm({
  source,
  inspection,
  draft,
  after = (request) => request,
  onImported,
  onCancel,
}: Inspected & ImportProps & { onCancel(): void }): VNode {
  const { call, contract } = useBuilder();
  const limit = contract.capabilities.multipleTools ? contract.constraints.maxResources : 1;
  const [picked, setPicked] = useState(() => firstPicks(inspection, limit, draft));
  const [auth, setAuth] = useState<AuthOptions>({});
  const [validation, setValidation] = useState<Validation>();

  async function submit({ name, baseUrl }: Record<string, string>): Promise<void> {
    const imported = await after(
      call('authoring/import', {
        ...source,
        operations: [...picked],
        name: name?.trim() || undefined,
        baseUrl: baseUrl?.trim() || undefined,
        auth,
        implementationId: draft?.id,
        expectedRevision: draft?.revision,
      }),
    );
    setValidation(imported.validation);
    if (imported.validation.valid) await onImported(imported);
  }
  const { title, needsBaseUrl, servers, operations } = inspection;
  return (
    <Form onSubmit={submit}>
      <OperationPicker operations={operations} picked={picked} limit={limit} onPicked={setPicked} />
      <div class="columns">
        <TextField
          name="name"
          label="Name"
          maxLength={200}
          defaultValue={draft?.metadata.name ?? title.slice(0, 200)}
        />
        <TextField
          name="baseUrl"
          label="API address"
          required={needsBaseUrl}
          spellcheck={false}
          placeholder={needsBaseUrl ? 'https://api.example.com/v1' : servers[0]}
          note={
            needsBaseUrl
              ? 'The description does not say where the API is.'
              : 'Fill this in only to use another, such as a sandbox.'
          }
        />
      </div>
      <SignInOptions schemes={inspection.securitySchemes} auth={auth} onAuth={setAuth} />
      <Refusal validation={validation} />
      <Submit
        disabled={picked.size === 0 || picked.size > limit}
        beside={<Button onClick={onCancel}>Back</Button>}
      >
        Import {formatCount(picked.size, 'tool')}
      </Submit>
    </Form>
  );
}

export function ImportApi(props: ImportProps): VNode {
  const [inspected, setInspected] = useState<Inspected>();
  return (
    <>
      <div hidden={!!inspected}>
        <Card>
          <SourceForm onInspected={setInspected} />
        </Card>
      </div>
      {inspected && (
        <Card
          title={inspected.inspection.title}
          note="Pick what your agent should be able to do. Each operation becomes a tool that you will test."
        >
          <PickForm {...inspected} {...props} onCancel={() => setInspected(undefined)} />
        </Card>
      )}
    </>
  );
}
