// What the server and the pages both know.

export const AGENT_ID = 'tally';
export const EXTENSION = 'custom-tools';

export const statuses = ['open', 'overdue', 'paid'] as const;

export interface Invoice {
  number: string;
  customer: string;
  status: (typeof statuses)[number];
  amount: number;
  due: string;
}

/** The controls of the invoice list. Null is "any". */
export type Filters = { customer: string | null; status: Invoice['status'] | null; minimum: number | null };

export interface User {
  id: string;
  name: string;
  email: string;
  tenantId: string;
  company: string;
}

export interface Session {
  user: User;
  tenonUrl: string;
  hasModel: boolean;
  /** A third-party API to try the tool builder with. */
  sample: { url: string; apiKey: string };
}

export function formatMoney(amount: number): string {
  return amount.toLocaleString('en-US', { style: 'currency', currency: 'USD' });
}
