import { applicationsOf } from './application/applications.ts';
import type { Applied, DeclaredState } from './apply.ts';
import { Connection } from './connection.ts';
import { Extension } from './extension.ts';

/** Tenon's API, for a server. Refusals throw `TenonError`; a tool's own failure is a result. */
export class Tenon extends Connection {
  readonly define = this.method('define');
  readonly setLimits = this.method('set-limits');
  readonly issueKey = this.method('issue-key');
  readonly revokeKey = this.method('revoke-key');
  readonly configureProvider = this.method('configure-provider');
  readonly removeProvider = this.method('remove-provider');

  readonly userToken = this.method('user-token');
  readonly usage = this.method('usage');

  readonly agents = {
    save: this.method('agents/save'),
    publish: this.method('agents/publish'),
    rollback: this.method('agents/rollback'),
    get: this.method('agents/get'),
    list: this.method('agents/list'),
    revisions: this.method('agents/revisions'),
    delete: this.method('agents/delete'),
    assign: this.method('agents/assign'),
    assignments: this.method('agents/assignments'),
  };

  readonly conversations = {
    create: this.method('conversations/create'),
    list: this.method('conversations/list'),
    get: this.method('conversations/get'),
    delete: this.method('conversations/delete'),
    feedback: this.method('conversations/feedback'),
  };

  readonly keySets = {
    save: this.method('key-sets/save'),
    list: this.method('key-sets/list'),
    delete: this.method('key-sets/delete'),
  };

  readonly budgets = { set: this.method('budgets/set'), list: this.method('budgets/list') };

  readonly applications = applicationsOf(this);

  readonly webhooks = {
    create: this.method('webhooks/create'),
    update: this.method('webhooks/update'),
    list: this.method('webhooks/list'),
    delete: this.method('webhooks/delete'),
    rotateSecret: this.method('webhooks/rotate-secret'),
    test: this.method('webhooks/test'),
    deliveries: this.method('webhooks/deliveries'),
    redeliver: this.method('webhooks/redeliver'),
  };

  readonly tenants = {
    save: this.method('tenants/save'),
    list: this.method('tenants/list'),
    export: this.method('tenants/export'),
    delete: this.method('tenants/delete'),
  };

  readonly users = {
    export: this.method('users/export'),
    delete: this.method('users/delete'),
    hash: this.method('users/hash'),
  };

  /** Brings extensions, applications and agents to a declared state. A dry run only tells what would change. */
  async apply(state: DeclaredState, { dryRun = false }: { dryRun?: boolean } = {}): Promise<Applied> {
    // It needs the contracts' schemas, which nothing else here loads.
    const { apply } = await import('./apply.ts');
    return apply(this, state, dryRun);
  }

  /** The handle of an extension that `define` has created. */
  use(extensionKey: string): Extension {
    return new Extension(this, extensionKey);
  }
}
