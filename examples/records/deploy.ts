import type { ApplicationDeclaration, Tenon } from '@tenon/sdk';

export const AGENT = 'records';

/** What a deploy script does: register the application, and publish an agent that offers its tools. */
export async function deploy(tenon: Tenon, application: Omit<ApplicationDeclaration, 'name'>): Promise<void> {
  await tenon.apply({
    applications: [{ ...application, name: 'records' }],
    agents: [
      {
        agentId: AGENT,
        instructions:
          'You help a sales team with its deals. To change one, propose the change and then save it.',
        actions: [
          { application: 'records', tool: 'list_records', sideEffectFree: true },
          { application: 'records', tool: 'get_report', sideEffectFree: true },
          { application: 'records', tool: 'propose_change', approval: 'never' },
          { application: 'records', tool: 'start_report', approval: 'never' },
          { application: 'records', tool: 'save_change', approval: 'always' },
        ],
        access: 'all',
      },
    ],
  });
}
