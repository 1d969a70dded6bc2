import { Plus, Webhook } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import type { WebhookEndpoint } from '../../../sdk/contracts/operations/webhooks.ts';
import { webhookTypes, type WebhookType } from '../../../sdk/contracts/webhook.ts';
import { DialogButton, FormButton } from '../../../widget/ui/dialog.tsx';
import { Checkbox, Form, Submit, TextField, type FormProps } from '../../../widget/ui/form.tsx';
import { Empty } from '../../../widget/ui/states.tsx';
import { Badge } from '../../../widget/ui/surfaces.tsx';
import { useOperation, useSession } from '../../api.ts';
import { List, SearchFilter, useSearched } from '../../parts/list.tsx';
import { ShownOnce } from '../../parts/shown-once.tsx';

const eventNotes: Record<WebhookType, string> = {
  'setup.saved': 'Someone saved the config or secrets of a tool',
  'version.published': 'A version was published or rolled back to',
  'response.finished': "An agent's turn ended",
  'connection.reconnect_needed': 'An OAuth connection stopped working',
};

function EndpointFields({ endpoint }: { endpoint?: WebhookEndpoint }): VNode {
  return (
    <>
      <TextField
        label="URL"
        name="url"
        type="url"
        placeholder="https://app.example.com/hooks/tenon"
        defaultValue={endpoint?.url}
        required
      />
      {webhookTypes.map((type) => (
        <Checkbox
          key={type}
          name={type}
          label={type}
          note={eventNotes[type]}
          defaultChecked={endpoint?.events.includes(type) ?? true}
        />
      ))}
    </>
  );
}

function readFields(values: Record<string, string>): Pick<WebhookEndpoint, 'url' | 'events'> {
  const events = webhookTypes.filter((type) => values[type]);
  if (events.length === 0) throw new Error('Choose at least one event.');
  return { url: values.url!.trim(), events };
}

interface SecretFormProps extends Pick<FormProps, 'children'> {
  submit: string;
  make(values: Record<string, string>): Promise<{ secret: string }>;
  onClose(): void;
}

function SecretForm({ submit, make, onClose, children }: SecretFormProps): VNode {
  const [secret, setSecret] = useState<string>();
  return secret ? (
    <ShownOnce secret={secret} onClose={onClose}>
      Copy the signing secret now. It is not shown again.
    </ShownOnce>
  ) : (
    <Form onSubmit={async (values) => setSecret((await make(values)).secret)}>
      {children}
      <Submit>{submit}</Submit>
    </Form>
  );
}

function EndpointActions({ endpoint, onChanged }: { endpoint: WebhookEndpoint; onChanged(): void }): VNode {
  const { call } = useSession();
  const { route } = useLocation();
  const { id, url, enabled } = endpoint;
  return (
    <div class="row end">
      {enabled && (
        <FormButton
          size="small"
          text="Test"
          title="Send a test event?"
          submit="Send"
          onSubmit={() => call('webhooks/test', { id }).then(() => route('/webhooks/deliveries'))}
        >
          <p>{url} gets a signed webhook.test event.</p>
        </FormButton>
      )}
      <FormButton
        size="small"
        text="Edit"
        title="Edit the endpoint"
        submit="Save"
        onSubmit={(values) =>
          call('webhooks/update', { id, ...readFields(values), enabled: !!values.enabled }).then(onChanged)
        }
      >
        <EndpointFields endpoint={endpoint} />
        <Checkbox
          name="enabled"
          label="On"
          note="No events are kept for an endpoint that is off"
          defaultChecked={enabled}
        />
      </FormButton>
      <DialogButton size="small" text="New secret" title="Replace the signing secret?">
        {(close) => (
          <SecretForm submit="Replace" make={() => call('webhooks/rotate-secret', { id })} onClose={close}>
            <p>For a day, requests are signed with both the old secret and the new one.</p>
          </SecretForm>
        )}
      </DialogButton>
      <FormButton
        variant="danger"
        size="small"
        text="Delete"
        title="Delete this endpoint?"
        onSubmit={() => call('webhooks/delete', { id }).then(onChanged)}
      >
        <p>{url} gets no more events, and its deliveries are deleted.</p>
      </FormButton>
    </div>
  );
}

export function EndpointList(): VNode {
  const { call } = useSession();
  const query = useOperation('webhooks/list', {});
  return (
    <List
      label="Endpoints"
      query={useSearched(query, ({ url }) => url)}
      filters={<SearchFilter label="Search by URL" />}
      action={
        <DialogButton variant="primary" icon={Plus} text="Add endpoint" title="Add an endpoint">
          {(close) => (
            <SecretForm
              submit="Add"
              make={(values) => call('webhooks/create', readFields(values)).finally(query.reload)}
              onClose={close}
            >
              <EndpointFields />
            </SecretForm>
          )}
        </DialogButton>
      }
      rowKey={({ id }) => id}
      columns={[
        { title: 'URL', cell: ({ url }) => <strong>{url}</strong> },
        {
          title: 'Events',
          cell: ({ events }) =>
            events.length === 1 ? events[0] : `${events.length} of ${webhookTypes.length}`,
        },
        {
          title: 'Status',
          cell: ({ enabled }) => (enabled ? <Badge tone="good">On</Badge> : <Badge>Off</Badge>),
        },
        {
          title: 'Actions',
          untitled: true,
          end: true,
          cell: (endpoint) => <EndpointActions endpoint={endpoint} onChanged={query.reload} />,
        },
      ]}
      empty={
        <Empty icon={Webhook} title="No endpoints yet">
          Add one to hear when setup is saved, a version is published, a turn ends or a connection breaks.
        </Empty>
      }
    />
  );
}
