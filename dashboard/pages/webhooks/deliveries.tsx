import { Send } from 'lucide-preact';
import type { VNode } from 'preact';
import type { WebhookAttempt, WebhookDelivery } from '../../../sdk/contracts/operations/webhooks.ts';
import { Facts, JsonBlock, Table, Time } from '../../../widget/ui/data.tsx';
import { DialogButton } from '../../../widget/ui/dialog.tsx';
import { Form, Submit } from '../../../widget/ui/form.tsx';
import { Empty } from '../../../widget/ui/states.tsx';
import { Badge } from '../../../widget/ui/surfaces.tsx';
import { useSession } from '../../api.ts';
import { Id, TenantLink, useFilters } from '../../parts/links.tsx';
import { List, StatusFilter, TenantFilter, usePage } from '../../parts/list.tsx';

const statusNames = { pending: 'Pending', delivered: 'Delivered', failed: 'Failed' };
const statusTones = { pending: 'warn', delivered: 'good', failed: 'bad' } as const;

const answerOf = ({ httpStatus, error }: WebhookAttempt): string => error ?? `HTTP ${httpStatus}`;

function DeliveryDetails({ delivery, onSent }: { delivery: WebhookDelivery; onSent(): void }): VNode {
  const { call, can } = useSession();
  const { id, endpointId, eventId, event, attempts, nextAttemptAt } = delivery;
  return (
    <Form onSubmit={() => call('webhooks/redeliver', { id }).then(onSent)}>
      <Facts
        items={{
          'Webhook id': <Id value={eventId} />,
          Endpoint: <Id value={endpointId} />,
          'Next attempt': nextAttemptAt && <Time exact value={nextAttemptAt} />,
        }}
      />
      <JsonBlock value={event} />
      {attempts.length > 0 && (
        <Table
          label="Attempts"
          rows={attempts}
          rowKey={({ at }) => at}
          columns={[
            { title: 'Attempt', cell: ({ at }) => <Time exact value={at} /> },
            { title: 'Answer', cell: answerOf },
          ]}
        />
      )}
      {can('account') && <Submit>Send again</Submit>}
    </Form>
  );
}

export function DeliveryList(): VNode {
  const [{ tenant, status }] = useFilters();
  const query = usePage('webhooks/deliveries', {
    tenantId: tenant,
    status: status as WebhookDelivery['status'],
  });
  return (
    <List
      label="Deliveries"
      query={query}
      filters={
        <>
          <TenantFilter />
          <StatusFilter options={{ '': 'All deliveries', ...statusNames }} />
        </>
      }
      rowKey={({ id }) => id}
      columns={[
        { title: 'Event', cell: ({ event }) => <strong>{event.type}</strong> },
        {
          title: 'Tenant',
          cell: ({ event }) => (
            <TenantLink id={(event.data as { tenantId?: string | null }).tenantId ?? null} none="–" />
          ),
        },
        {
          title: 'Status',
          cell: (delivery) => (
            <Badge tone={statusTones[delivery.status]}>{statusNames[delivery.status]}</Badge>
          ),
        },
        {
          title: 'Last answer',
          cell: ({ attempts }) =>
            attempts.length > 0 && <span class="muted">{answerOf(attempts.at(-1)!)}</span>,
        },
        { title: 'When', end: true, cell: ({ event }) => <Time value={event.timestamp} /> },
        {
          title: 'Details',
          untitled: true,
          end: true,
          cell: (delivery) => (
            <DialogButton variant="quiet" size="small" text="Details" title={delivery.event.type}>
              {(close) => (
                <DeliveryDetails
                  delivery={delivery}
                  onSent={() => {
                    close();
                    query.reload();
                  }}
                />
              )}
            </DialogButton>
          ),
        },
      ]}
      empty={<Empty icon={Send} title="Nothing has been sent yet" />}
    />
  );
}
