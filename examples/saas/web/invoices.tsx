import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { formatMoney, statuses, type Filters, type Invoice } from '../model.ts';
import { api } from './api.ts';
import { search, toQuery, useSearch } from './search.ts';

const dates = new Intl.DateTimeFormat('en-US', { dateStyle: 'medium', timeZone: 'UTC' });

function FilterBar({ filters }: { filters: Filters }): VNode {
  const change = (changes: Partial<Filters>): void => search.replaceFilters({ ...filters, ...changes });
  return (
    <search class="filters">
      <input
        type="search"
        aria-label="Customer or number"
        placeholder="Customer or number"
        maxLength={200}
        value={filters.customer ?? ''}
        onInput={({ currentTarget }) => change({ customer: currentTarget.value || null })}
      />
      <select
        aria-label="Status"
        value={filters.status ?? ''}
        onChange={({ currentTarget }) =>
          change({ status: (currentTarget.value || null) as Filters['status'] })
        }
      >
        <option value="">Any status</option>
        {statuses.map((status) => (
          <option value={status}>{status[0]!.toUpperCase() + status.slice(1)}</option>
        ))}
      </select>
      <input
        type="number"
        aria-label="Minimum amount"
        placeholder="Minimum amount"
        value={filters.minimum ?? ''}
        onChange={({ currentTarget }) => change({ minimum: Number(currentTarget.value) || null })}
      />
    </search>
  );
}

function InvoiceRow({ invoice }: { invoice: Invoice }): VNode {
  return (
    <tr>
      <td class="muted">{invoice.number}</td>
      <td>
        <b>{invoice.customer}</b>
      </td>
      <td>
        <span class={`status ${invoice.status}`}>{invoice.status}</span>
      </td>
      <td class="muted">{dates.format(new Date(invoice.due))}</td>
      <td>{formatMoney(invoice.amount)}</td>
    </tr>
  );
}

export function Invoices(): VNode {
  const { filters, reloads } = useSearch();
  const [invoices, setInvoices] = useState<Invoice[] | 'failed'>();

  useEffect(() => {
    let isCurrent = true;
    api<Invoice[]>(`invoices?${toQuery(filters)}`).then(
      (found) => {
        if (!isCurrent) return;
        search.visibleNumbers = found?.map(({ number }) => number) ?? [];
        setInvoices(found ?? 'failed');
      },
      () => isCurrent && setInvoices('failed'),
    );
    return () => void (isCurrent = false);
  }, [filters, reloads]);

  return (
    <>
      <FilterBar filters={filters} />
      <div class="card list" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {['Number', 'Customer', 'Status', 'Due', 'Amount'].map((name) => (
                <th>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Array.isArray(invoices) &&
              invoices.map((invoice) => <InvoiceRow key={invoice.number} invoice={invoice} />)}
          </tbody>
        </table>
        {invoices === 'failed' && <p class="muted">The invoices could not be loaded.</p>}
        {invoices?.length === 0 && <p class="muted">No invoice matches these filters.</p>}
      </div>
    </>
  );
}
