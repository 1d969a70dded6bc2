import type { Action, Tenon } from '@tenon/sdk';
import { AGENT_ID, EXTENSION } from '../model.ts';
import { tools } from './agent-tools.ts';
import { users } from './sign-in.ts';

const actions: Action[] = [
  {
    application: 'tally',
    tool: 'search_invoices',
    title: 'Search invoices',
    sideEffectFree: true,
    records: { path: '/invoices', totalPath: '/total' },
    referenceField: 'number',
    cards: {
      title: 'customer',
      subtitle: 'number',
      url: 'link',
      fields: [
        { label: 'Amount', field: 'amount' },
        { label: 'Due', field: 'due' },
      ],
    },
    hostSearch: {
      target: 'invoices',
      controls: ['customer', 'status', 'minimum'].map((name) => ({ input: name, control: name })),
    },
  },
  // Not side-effect free, so the user approves each call.
  { application: 'tally', tool: 'mark_invoice_paid', title: 'Mark an invoice as paid' },
];

export interface Deployment {
  /** Where browsers reach Tally. */
  origins: string[];
  /** Where Tenon reaches Tally's tools, and the secret with which it signs its requests. */
  endpoint: string;
  credential: string;
}

/** Tells Tenon about Tally. It changes only what differs, so it runs at every start. */
export async function deploy(tenon: Tenon, { origins, endpoint, credential }: Deployment): Promise<void> {
  for (const { tenantId, company } of users) await tenon.tenants.save({ tenantId, name: company });
  await tenon.apply({
    extensions: [
      {
        key: EXTENSION,
        capabilities: { multipleTools: true, externalHttp: true, secrets: true, dynamicConfig: true },
      },
    ],
    applications: [{ name: 'tally', endpoint, credential, tools }],
    agents: [
      {
        agentId: AGENT_ID,
        name: 'Tally assistant',
        instructions:
          "You help a company with its invoices in Tally. Search results are shown to the user as cards, so sum them up in a sentence instead of listing them. Use the company's own tools when they fit.",
        actions,
        tenantTools: [EXTENSION],
        allowedOrigins: origins,
        access: 'all',
      },
    ],
  });
}
