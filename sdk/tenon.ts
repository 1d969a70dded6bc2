import { Connection } from './connection.ts';

/** Tenon's API, for a server. Refusals throw `TenonError`; a tool's own failure is a result. */
export class Tenon extends Connection {
  readonly define = this.method('define');
  readonly setLimits = this.method('set-limits');
  readonly issueKey = this.method('issue-key');
  readonly revokeKey = this.method('revoke-key');
  readonly configureProvider = this.method('configure-provider');
  readonly removeProvider = this.method('remove-provider');

  readonly tenants = {
    save: this.method('tenants/save'),
    list: this.method('tenants/list'),
    delete: this.method('tenants/delete'),
  };
}
