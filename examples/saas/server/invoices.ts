import type { Filters, Invoice } from '../model.ts';

type Row = [customer: string, status: Invoice['status'], amount: number, dueInDays: number];

const DAY_MS = 86_400_000;

function seed(prefix: string, rows: Row[]): Invoice[] {
  return rows.map(([customer, status, amount, days], index) => ({
    number: `${prefix}-${1001 + index}`,
    customer,
    status,
    amount,
    due: new Date(Date.now() + days * DAY_MS).toISOString().slice(0, 10),
  }));
}

/** The example's database. Every read and write names its tenant. */
const invoices: Record<string, Invoice[]> = {
  acme: seed('AC', [
    ['Harbor Coffee', 'overdue', 4200, -18],
    ['Northwind Traders', 'paid', 1280, -12],
    ['Juniper Studio', 'open', 860, 9],
    ['Blue Finch Books', 'overdue', 315.5, -6],
    ['Northwind Traders', 'open', 7450, 21],
    ['Orchard Dental', 'paid', 2100, -30],
    ['Summit Cycles', 'overdue', 1975, -3],
    ['Harbor Coffee', 'open', 640, 14],
    ['Lantern Theatre', 'paid', 5300, -41],
    ['Juniper Studio', 'open', 1120, 28],
  ]),
  globex: seed('GX', [
    ['Polar Freight', 'open', 18_400, 12],
    ['Quarry Labs', 'overdue', 9250, -9],
    ['Redwood Hotels', 'paid', 3600, -22],
    ['Polar Freight', 'paid', 12_750, -35],
    ['Tidal Energy', 'open', 6100, 30],
  ]),
};

export function searchInvoices(tenantId: string, { customer, status, minimum }: Partial<Filters>): Invoice[] {
  const words = customer?.trim().toLowerCase() ?? '';
  return (invoices[tenantId] ?? []).filter(
    (invoice) =>
      `${invoice.customer} ${invoice.number}`.toLowerCase().includes(words) &&
      invoice.status === (status ?? invoice.status) &&
      invoice.amount >= (minimum ?? 0),
  );
}

export function markPaid(tenantId: string, number: string): Invoice | undefined {
  const invoice = invoices[tenantId]?.find((candidate) => candidate.number === number);
  if (invoice) invoice.status = 'paid';
  return invoice;
}
