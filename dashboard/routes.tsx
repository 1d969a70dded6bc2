import { CirclePause, Compass } from 'lucide-preact';
import type { VNode } from 'preact';
import { exec, useLocation } from 'preact-iso/router';
import { useEffect } from 'preact/hooks';
import { Empty } from '../widget/ui/states.tsx';
import { useSession } from './api.ts';
import { AgentPage } from './pages/agents/agent.tsx';
import { AgentsPage } from './pages/agents/list.tsx';
import { ApplicationPage, ApplicationsPage } from './pages/applications.tsx';
import { AuditPage } from './pages/audit.tsx';
import { CallPage, CallsPage, UnknownCallsPage } from './pages/calls.tsx';
import { ConversationPage } from './pages/conversation.tsx';
import { ConversationsPage, SearchPage } from './pages/conversations.tsx';
import { ExtensionPage, ExtensionsPage } from './pages/extensions.tsx';
import { KeysPage } from './pages/keys.tsx';
import { OverviewPage } from './pages/overview.tsx';
import { SettingsPage } from './pages/settings/settings.tsx';
import { TenantPage, TenantsPage } from './pages/tenants.tsx';
import { BuilderPage } from './pages/tools/builder.tsx';
import { ToolPage } from './pages/tools/tool.tsx';
import { ToolsPage } from './pages/tools/list.tsx';
import { WebhooksPage } from './pages/webhooks/webhooks.tsx';
import type { PageProps } from './parts/page.tsx';

/** The first pattern that fits the address wins. */
const pages: Record<string, (props: PageProps) => VNode> = {
  '/': OverviewPage,
  '/sign-in': OverviewPage,
  '/search': SearchPage,
  '/tenants': TenantsPage,
  '/tenants/:id/:tab?': TenantPage,
  '/agents': AgentsPage,
  '/agents/:id/:tab?': AgentPage,
  '/tools': ToolsPage,
  '/tools/builder/:id': BuilderPage,
  '/tools/:id/:tab?': ToolPage,
  '/applications': ApplicationsPage,
  '/applications/:id/:tab?': ApplicationPage,
  '/extensions': ExtensionsPage,
  '/extensions/:id': ExtensionPage,
  '/conversations': ConversationsPage,
  '/conversations/:id': ConversationPage,
  '/calls': CallsPage,
  '/calls/:id': CallPage,
  '/unknown': UnknownCallsPage,
  '/audit': AuditPage,
  '/keys': KeysPage,
  '/webhooks/:tab?': WebhooksPage,
  '/settings/:tab?': SettingsPage,
};

export function CurrentPage(): VNode {
  const { path } = useLocation();
  const { account } = useSession();
  useEffect(() => void scrollTo(0, 0), [path]);
  if (!account.active && path !== '/settings' && path !== '/settings/profile') {
    return (
      <Empty
        heading="h1"
        icon={CirclePause}
        tone="warn"
        title="This account's product is not active"
        action={
          <a class="button" href="/settings">
            See the plan
          </a>
        }
      >
        Its keys, tools and agents answer PRODUCT_INACTIVE. Nothing was deleted, and whoever runs this Tenon
        can switch it on again.
      </Empty>
    );
  }
  for (const [pattern, Page] of Object.entries(pages)) {
    const { id = '', tab = '' } = exec(path, pattern)?.params ?? {};
    if (exec(path, pattern)) return <Page key={id} id={id} tab={tab} />;
  }
  return (
    <Empty
      heading="h1"
      icon={Compass}
      title="There is no page here"
      action={
        <a class="button" href="/">
          Go to the overview
        </a>
      }
    />
  );
}
