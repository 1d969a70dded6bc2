import { tool } from '@tenon/sdk';
import { z } from 'zod';
import { formatMoney, statuses } from '../model.ts';
import { markPaid, searchInvoices } from './invoices.ts';

const search = tool({
  name: 'search_invoices',
  description: "Search the company's invoices. With no filter, it lists them all.",
  input: z.object({
    customer: z.string().describe("Part of a customer's name, or an invoice number").optional(),
    status: z.enum(statuses).optional(),
    minimum: z.number().describe('The smallest amount, in dollars').optional(),
  }),
  run(filters, ctx) {
    // The tenant comes from Tenon's signed request, never from the model's arguments.
    const invoices = searchInvoices(ctx.tenantId, filters).map((invoice) => ({
      ...invoice,
      amount: formatMoney(invoice.amount),
      link: `/?customer=${invoice.number}`,
    }));
    return ctx.finish({ invoices, total: invoices.length });
  },
});

const markInvoicePaid = tool({
  name: 'mark_invoice_paid',
  description: 'Record that an invoice has been paid in full.',
  input: z.object({ number: z.string() }),
  run({ number }, ctx) {
    const invoice = markPaid(ctx.tenantId, number);
    if (!invoice) throw new Error(`There is no invoice ${number}.`);
    return ctx.finish(invoice);
  },
});

export const tools = [search(), markInvoicePaid()];
