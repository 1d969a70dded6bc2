import type { Proposal } from '../answers.ts';

// The worked example that the prompts show. A test puts it through a whole turn, so it is known to pass every check.

export const exampleDocumentation = `Get a token with POST https://login.harbor.example/token, as a form with grant_type=client_credentials, client_id and client_secret. The reply has access_token. Send it as a Bearer token.
GET https://api.harbor.example/v2/customers/{id}/invoices lists a customer's invoices: {"data": [{"id": "in_1", "due_cents": 1250}], "next": "c2"}. Pass next as the cursor parameter until it is null.`;

export const exampleRequest = 'A tool that tells how much a customer owes.';

const client = {
  type: 'secret',
  required: true,
  hosts: ['login.harbor.example'],
  usage: 'exchange',
} as const;
const invoicesUrl = 'https://api.harbor.example/v2/customers/cus_7/invoices';

export const examplePlan: Proposal = {
  status: 'ready',
  reply:
    'I made a tool that adds up what a customer owes. Enter your Harbor client id and secret in setup, then test it.',
  name: 'Harbor billing',
  summary: "Reads customers' balances from Harbor.",
  authentication: {
    type: 'OAuth client credentials',
    evidence: [{ source: 'documentation', index: 0, quote: 'as a form with grant_type=client_credentials' }],
  },
  network: { allowedHosts: ['login.harbor.example', 'api.harbor.example'] },
  setupSchema: [
    { key: 'clientId', label: 'Client ID', ...client, hosts: [...client.hosts] },
    { key: 'clientSecret', label: 'Client secret', ...client, hosts: [...client.hosts] },
  ],
  tokenExchanges: [
    {
      key: 'login',
      url: 'https://login.harbor.example/token',
      bodyEncoding: 'form',
      body: { grant_type: 'client_credentials' },
      credentials: [
        { credential: 'clientId', in: 'body', name: '/client_id' },
        { credential: 'clientSecret', in: 'body', name: '/client_secret' },
      ],
      tokenPath: '/access_token',
      tokenHosts: ['api.harbor.example'],
    },
  ],
  connectionTest: { kind: 'exchange', exchange: 'login' },
  keep: [],
  operations: [
    {
      key: 'get_balance',
      name: 'Get balance',
      description: 'Adds up what one customer owes on all their invoices. Returns the total in cents.',
      evidence: [
        { source: 'documentation', index: 0, quote: 'Pass next as the cursor parameter until it is null.' },
      ],
      readOnly: true,
      inputSchema: {
        type: 'object',
        properties: { customerId: { type: 'string', description: "The customer's Harbor id" } },
        required: ['customerId'],
        additionalProperties: false,
      },
      outputSchema: {
        type: 'object',
        properties: {
          dueCents: { type: 'integer' },
          complete: { type: 'boolean', description: 'False if there were too many pages to read' },
        },
        required: ['dueCents', 'complete'],
      },
      steps:
        'With the token of "login" as Bearer, GET /v2/customers/{customerId}/invoices. Pass next as cursor until it is null, for 9 pages at most. Sum due_cents.',
      example: {
        input: { customerId: 'cus_7' },
        responses: [
          { method: 'GET', url: invoicesUrl, body: { data: [{ id: 'in_1', due_cents: 1250 }], next: 'c2' } },
          {
            method: 'GET',
            url: `${invoicesUrl}?cursor=c2`,
            body: { data: [{ id: 'in_2', due_cents: 50 }], next: null },
          },
        ],
        output: { dueCents: 1300, complete: true },
      },
      testing: {
        exampleInput: { customerId: 'cus_7' },
        userInputs: [{ path: '/customerId', instructions: 'Copy the id of one of your customers.' }],
        effects: 'Only reads invoices.',
        assertions: [
          {
            path: '/dueCents',
            schema: { type: 'integer', minimum: 0 },
            description: 'A debt is never negative',
          },
        ],
      },
    },
  ],
};

export const exampleCode = `const tools = {
  async get_balance({ customerId }, ctx) {
    const token = await ctx.http.exchange('login');
    let dueCents = 0;
    let cursor;
    for (let page = 0; page < 9; page++) {
      const { data, next } = await ctx.http.request({
        url: 'https://api.harbor.example/v2/customers/{id}/invoices',
        path: { id: customerId },
        query: { cursor },
        auth: { credential: token, header: 'Authorization', prefix: 'Bearer ' },
      });
      for (const invoice of data) dueCents += invoice.due_cents;
      if (!next) return { dueCents, complete: true };
      cursor = next;
    }
    return { dueCents, complete: false };
  },
};

export default (input, ctx) => tools[ctx.resource](input, ctx);`;
