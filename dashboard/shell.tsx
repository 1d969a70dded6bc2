import {
  Activity,
  AppWindow,
  Blocks,
  Bot,
  Building2,
  Check,
  ChevronsUpDown,
  CircleHelp,
  KeyRound,
  LayoutDashboard,
  LogOut,
  Menu,
  MessagesSquare,
  ScrollText,
  Search,
  Settings,
  UserRound,
  Webhook,
  Wrench,
  type LucideIcon,
} from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useEffect, useErrorBoundary, useState } from 'preact/hooks';
import type { Role } from '../sdk/contracts/operation.ts';
import { Button } from '../widget/ui/button.tsx';
import { formatNumber } from '../widget/ui/format.ts';
import { ErrorNotice } from '../widget/ui/states.tsx';
import { Badge } from '../widget/ui/surfaces.tsx';
import {
  enterAccount,
  openSession,
  rememberedAccount,
  SessionContext,
  signOut,
  useOperation,
  useSession,
  type Session,
} from './api.ts';
import { link } from './parts/links.tsx';
import { CurrentPage } from './routes.tsx';

type Destination = [title: string, path: string, icon: LucideIcon, role?: Role];

const sections: Record<string, Destination[]> = {
  '': [
    ['Overview', '/', LayoutDashboard],
    ['Tenants', '/tenants', Building2],
  ],
  Build: [
    ['Agents', '/agents', Bot],
    ['Tools', '/tools', Wrench],
    ['Applications', '/applications', AppWindow],
    ['Extensions', '/extensions', Blocks],
  ],
  Operate: [
    ['Conversations', '/conversations', MessagesSquare, 'support'],
    ['Calls', '/calls', Activity],
    ['Unknown outcomes', '/unknown', CircleHelp],
    ['Audit log', '/audit', ScrollText],
  ],
  Account: [
    ['Keys', '/keys', KeyRound],
    ['Webhooks', '/webhooks', Webhook],
    ['Settings', '/settings', Settings],
  ],
};

function AccountMenu(): VNode {
  const { state, person, account } = useSession();
  return (
    <>
      <button
        class="account-button"
        popovertarget="account-menu"
        aria-label={`Account menu: ${account.name}`}
      >
        <span class="avatar" aria-hidden="true" data-initial={[...account.name][0]} />
        <span class="grow truncate">{account.name}</span>
        <ChevronsUpDown />
      </button>
      <div
        id="account-menu"
        class="menu"
        popover="auto"
        onClick={(event) => event.currentTarget.hidePopover()}
      >
        <p class="muted small truncate">{person.email}</p>
        {state.accounts.map(({ id, name }) => (
          <button key={id} onClick={() => enterAccount(id)}>
            <span class="avatar" aria-hidden="true" data-initial={[...name][0]} />
            <span class="grow truncate">{name}</span>
            {id === account.id && <Check />}
          </button>
        ))}
        <hr />
        <a href="/settings/profile">
          <UserRound /> Your profile
        </a>
        <button onClick={signOut}>
          <LogOut /> Sign out
        </button>
      </div>
    </>
  );
}

function SupportSearch(): VNode {
  const { route } = useLocation();
  return (
    <form
      class="search"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        route(link('/search', { q: String(new FormData(event.currentTarget).get('q')).trim() }));
        event.currentTarget.reset();
      }}
    >
      <Search />
      <input
        class="input"
        name="q"
        type="search"
        required
        autocomplete="off"
        aria-label="Find a user or response"
        placeholder="Find a user or id"
      />
    </form>
  );
}

function UnknownCount(): VNode | null {
  const { path } = useLocation();
  const { state } = useSession();
  const { data, reload } = useOperation('reports/progress', {});
  useEffect(() => data && reload(), [path, state]);
  return data?.unknownCalls ? <Badge tone="warn">{formatNumber(data.unknownCalls)}</Badge> : null;
}

function Sidebar(): VNode {
  const { account, can } = useSession();
  const { path } = useLocation();
  const [isOpen, setOpen] = useState(false);
  useEffect(() => setOpen(false), [path]);
  return (
    <header class={isOpen ? 'sidebar open' : 'sidebar'}>
      <div class="sidebar-top">
        <AccountMenu />
        <Button variant="quiet" icon={Menu} label="Menu" onClick={() => setOpen(!isOpen)} />
      </div>
      {can('support') && <SupportSearch />}
      <nav aria-label="Main">
        {Object.entries(sections).map(([section, destinations]) => (
          <div key={section}>
            {section && <p>{section}</p>}
            {destinations
              .filter(([, , , role]) => !role || can(role))
              .map(([title, href, Icon]) => (
                <a
                  key={href}
                  href={href}
                  aria-current={href === `/${path.split('/')[1]}` ? 'page' : undefined}
                >
                  <Icon />
                  <span class="grow truncate">{title}</span>
                  {href === '/unknown' && account.active && <UnknownCount />}
                </a>
              ))}
          </div>
        ))}
      </nav>
    </header>
  );
}

/** A fault in one page leaves the sidebar working. */
function Guarded({ children }: { children: VNode }): VNode {
  const { path } = useLocation();
  const [error, retry] = useErrorBoundary();
  useEffect(() => retry, [path]);
  return error ? <ErrorNotice error={error} retry={retry} /> : children;
}

export function Shell(given: Pick<Session, 'state' | 'person' | 'refresh'>): VNode {
  // Read once, so that switching in another tab does not change this one under its user.
  const [accountId] = useState(rememberedAccount);
  const account = given.state.accounts.find(({ id }) => id === accountId) ?? given.state.accounts[0]!;
  return (
    <SessionContext value={openSession({ ...given, account })}>
      <div class="shell" key={account.id}>
        <a class="button skip" href="#page">
          Skip to the page
        </a>
        <Sidebar />
        <main id="page">
          <Guarded>
            <CurrentPage />
          </Guarded>
        </main>
      </div>
    </SessionContext>
  );
}
