import type { VNode } from 'preact';
import { useSession } from '../../api.ts';
import { Page, Tabs, type PageProps } from '../../parts/page.tsx';
import { DeliveryList } from './deliveries.tsx';
import { EndpointList } from './endpoints.tsx';

export function WebhooksPage({ tab }: PageProps): VNode {
  const { can } = useSession();
  return (
    <Page title="Webhooks" note="Signed requests that tell your backend of changes, retried for three days.">
      <Tabs
        base="/webhooks"
        tab={tab}
        tabs={{ Endpoints: can('account') && <EndpointList />, Deliveries: <DeliveryList /> }}
      />
    </Page>
  );
}
