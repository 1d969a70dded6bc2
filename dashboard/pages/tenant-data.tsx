import { Download } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useState } from 'preact/hooks';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import type { Output } from '../../sdk/contracts/operations.ts';
import { FormButton } from '../../widget/ui/dialog.tsx';
import { TextField } from '../../widget/ui/form.tsx';
import { formatCount } from '../../widget/ui/format.ts';
import { Card, Notice } from '../../widget/ui/surfaces.tsx';
import { useSession } from '../api.ts';

const PAGE_SIZE = 1000;

/** Saves every page as one file, with a record on each line. Gives the number of records. */
async function download(
  name: string,
  readPage: (paging: { cursor?: string; limit: number }) => Promise<Output<'tenants/export'>>,
): Promise<number> {
  const parts: Blob[] = [];
  let count = 0;
  let cursor: string | undefined;
  do {
    const { items, nextCursor } = await readPage({ cursor, limit: PAGE_SIZE });
    parts.push(new Blob(items.map((record) => `${stringifyJson(record)}\n`)));
    count += items.length;
    cursor = nextCursor ?? undefined;
  } while (cursor);
  if (count === 0) throw new Error('Nothing is stored under this id.');
  const href = URL.createObjectURL(new Blob(parts, { type: 'application/x-ndjson' }));
  Object.assign(document.createElement('a'), { href, download: `${name}.jsonl` }).click();
  URL.revokeObjectURL(href);
  return count;
}

function UserIdField(): VNode {
  return (
    <TextField
      label="User id"
      name="userId"
      note="Your own id for them, in full."
      autocomplete="off"
      required
    />
  );
}

export function TenantData({ tenantId }: { tenantId: string }): VNode {
  const { call } = useSession();
  const { route } = useLocation();
  const [outcome, setOutcome] = useState<string>();
  const exported = (count: number): void => setOutcome(`Exported ${formatCount(count, 'record')}.`);

  async function exportUser({ userId = '' }: Record<string, string>): Promise<void> {
    const user = { tenantId, userId: userId.trim() };
    exported(
      await download(`${tenantId}-${user.userId}`, (paging) => call('users/export', { ...user, ...paging })),
    );
  }
  async function deleteUser({ userId = '', email }: Record<string, string>): Promise<void> {
    await call('users/delete', { tenantId, userId: userId.trim(), email: email?.trim() || undefined });
    setOutcome(`Nothing is stored any more under the user id ${userId.trim()}.`);
  }
  async function exportTenant(): Promise<void> {
    exported(await download(tenantId, (paging) => call('tenants/export', { tenantId, ...paging })));
  }
  async function deleteTenant({ confirmation }: Record<string, string>): Promise<void> {
    if (confirmation?.trim() !== tenantId.trim()) throw new Error(`Type ${tenantId} to delete this tenant.`);
    await call('tenants/delete', { tenantId });
    route('/tenants');
  }

  return (
    <>
      {outcome && <Notice tone="good">{outcome}</Notice>}
      <Card title="One user" note="Their conversations, calls, connections, budgets and usage.">
        <div class="row">
          <FormButton
            icon={Download}
            text="Export a user"
            title="Export a user"
            submit="Export"
            onSubmit={exportUser}
          >
            <UserIdField />
          </FormButton>
          <FormButton
            variant="danger"
            text="Delete a user"
            title="Delete a user?"
            submit="Delete"
            onSubmit={deleteUser}
          >
            <p>Their running turns stop, and all that is stored about them goes. This cannot be undone.</p>
            <UserIdField />
            <TextField
              label="Email"
              name="email"
              type="email"
              autocomplete="off"
              note="Optional. It is taken off this tenant's access lists."
            />
          </FormButton>
        </div>
      </Card>
      <Card title="The whole tenant" note="Its tools, setup and history, and all of its users.">
        <div class="row">
          <FormButton
            icon={Download}
            text="Export the tenant"
            title="Export this tenant"
            submit="Export"
            onSubmit={exportTenant}
          >
            <p>
              The file has a JSON record on each line, and no secrets. Keep this page open until it is saved.
            </p>
          </FormButton>
          <FormButton
            variant="danger"
            text="Delete the tenant"
            title="Delete this tenant?"
            submit="Delete"
            onSubmit={deleteTenant}
          >
            <p>Its tools, secrets, keys, conversations and history go with it. This cannot be undone.</p>
            <TextField
              label={`Type ${tenantId} to confirm`}
              name="confirmation"
              autocomplete="off"
              required
            />
          </FormButton>
        </div>
      </Card>
    </>
  );
}
