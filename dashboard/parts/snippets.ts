const connect = `import { Tenon } from '@tenon/sdk';

// The key comes from TENON_TOKEN.
const tenon = new Tenon({ url: '${location.origin}' });`;

/** The code for each next step, ready to copy. */
export const snippets = {
  define: `${connect}

await tenon.define({
  key: 'custom-tools',
  capabilities: { multipleTools: true, externalHttp: true, secrets: true, dynamicConfig: true },
});`,

  import: `${connect}

const tools = tenon.use('custom-tools');
const tenantId = 'acme';
const { implementationId } = await tools.authoring.import({
  tenantId,
  url: 'https://api.example.com/openapi.json',
});

// Your customer enters their key there. Then test each tool, and publish.
const { url } = await tools.authoring.setupLink({ tenantId, implementationId });`,

  run: `${connect}

const tools = tenon.use('custom-tools');
const tenantId = 'acme';
const [{ implementationId, resources }] = await tools.list({ tenantId });
const result = await tools.run({ tenantId, implementationId, resource: resources[0].key, input: {} });`,

  tenant: `${connect}

await tenon.tenants.save({ tenantId: 'acme', name: 'Acme' });`,

  application: `${connect}

await tenon.applications.save({
  name: 'billing',
  endpoint: 'https://app.example.com/agent-tools',
  credential: process.env.TOOLS_CREDENTIAL,
  tools: [{
    name: 'listInvoices',
    description: 'List invoices.',
    inputSchema: { type: 'object' },
  }],
});`,
};
