import {
  ArrowLeftRight,
  Eye,
  Globe,
  KeyRound,
  PencilLine,
  PlugZap,
  ShieldCheck,
  UserRoundCheck,
  type LucideIcon,
} from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import type { SetupField } from '../../sdk/contracts/access.ts';
import type { Permissions } from '../../sdk/contracts/draft.ts';
import { Disclosure, JsonBlock } from './data.tsx';
import { formatCount } from './format.ts';
import { Chips, type Tone } from './surfaces.tsx';

interface PermissionProps {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  /** The exact request that is being approved. */
  recipe?: object;
  children: ComponentChildren;
}

function Permission({ icon: Icon, tone = 'neutral', title, recipe, children }: PermissionProps): VNode {
  return (
    <li data-tone={tone}>
      <Icon />
      <div class="grow">
        <strong>{title}</strong>
        <p>{children}</p>
        {recipe && (
          <Disclosure summary="Exact request">
            <JsonBlock value={recipe} />
          </Disclosure>
        )}
      </div>
    </li>
  );
}

const usages = {
  request: 'Sent only to',
  exchange: 'Used only to sign in at',
  signing: 'Never sent. It signs requests to',
};

function Effects({ readOnly, writes }: Permissions): VNode {
  if (!writes)
    return (
      <Permission icon={Eye} tone="good" title="Only read data">
        Requests that change anything are refused.
      </Permission>
    );
  return (
    <Permission icon={PencilLine} tone="warn" title="Read and change data">
      The tools can create, change or delete whatever your credentials allow.
      {readOnly.length > 8 && ` ${formatCount(readOnly.length, 'tool')} can only read.`}
      {readOnly.length > 0 && readOnly.length <= 8 && (
        <>
          {' '}
          These can only read: <Chips values={readOnly} />
        </>
      )}
    </Permission>
  );
}

/** What a person approves, in plain words. `fields` gives the credentials their labels. */
export function PermissionList({
  permissions,
  fields,
}: {
  permissions: Permissions;
  fields: SetupField[];
}): VNode {
  const { hosts, credentials, tokenExchanges, oauth, connectionTest } = permissions;
  function nameOf(key: string): string {
    const label = fields.find((field) => field.key === key)?.label;
    // A tenant has no field for what the account fills in.
    return label ? `“${label}”` : 'a credential that is provided for you';
  }
  if (hosts.length === 0) {
    return (
      <ul class="permissions">
        <Permission icon={ShieldCheck} tone="good" title="No network access">
          The tools only compute. They cannot send anything.
        </Permission>
      </ul>
    );
  }
  return (
    <ul class="permissions">
      <Permission icon={Globe} title={`Reach ${formatCount(hosts.length, 'host')}`}>
        <Chips values={hosts} />
      </Permission>
      <Effects {...permissions} />
      {credentials.map(({ key, type, hosts: destinations, usage }) => (
        <Permission
          key={key}
          icon={KeyRound}
          title={type === 'delegated' ? "Use the signed-in user's own token" : `Use ${nameOf(key)}`}
        >
          {usages[usage]} <Chips values={destinations} />
        </Permission>
      ))}
      {tokenExchanges.map((exchange) => (
        <Permission
          key={exchange.key}
          icon={ArrowLeftRight}
          title="Trade your credentials for a token"
          recipe={exchange}
        >
          At <Chips values={[exchange.url]} />
          <br />
          The token is sent only to <Chips values={exchange.tokenHosts} />
        </Permission>
      ))}
      {oauth.map((flow) => (
        <Permission
          key={flow.key}
          icon={UserRoundCheck}
          title={`Act as ${flow.per === 'user' ? "each user's" : 'your'} ${flow.label ?? flow.key} account`}
          recipe={flow}
        >
          {flow.scopes.length > 0 && (
            <>
              With the scopes <Chips values={flow.scopes} />
              <br />
            </>
          )}
          The token comes from <Chips values={[flow.tokenUrl]} /> and is sent only to{' '}
          <Chips values={flow.tokenHosts} />
          {flow.revocationUrl && (
            <>
              <br />
              Disconnecting revokes it at <Chips values={[flow.revocationUrl]} />
            </>
          )}
        </Permission>
      ))}
      {connectionTest?.kind === 'request' && (
        <Permission icon={PlugZap} title="Check the connection" recipe={connectionTest}>
          By reading <Chips values={[connectionTest.url]} />
        </Permission>
      )}
    </ul>
  );
}
